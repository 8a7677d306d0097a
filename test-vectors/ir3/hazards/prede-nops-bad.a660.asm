; An instruction follows prede at once on a GPU that needs nops there.
(nop3) cmps.u.lt p0.x, 3, r0.x
(rpt2)nop
predt
add.u r1.x, r0.y, 1
prede
add.u r1.y, r0.z, 1 ; error: pred-end
end
