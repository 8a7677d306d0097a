; The mended twin of: three nops follow the second side, of four.
predt
add.u r1.x, r0.x, 1
predf
(rpt3)nop
add.u r1.y, r0.x, 2
prede
(rpt5)nop
end
