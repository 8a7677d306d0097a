; A shared register written on the true side is read on the false side with no (ss), though both sides run in turn.
(nop3) cmps.u.lt p0.x, 3, r0.x
(rpt2)nop
predt
mov.u32u32 r48.x, c0.x
predf
(rpt4)nop
add.u r1.x, r48.x, r0.y ; error: salu-out
prede
(rpt6)nop
(sy)(ss)nop
end
