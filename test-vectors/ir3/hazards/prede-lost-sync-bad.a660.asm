; A load issued under predication is read after prede with no (sy) on the way.
(nop3) cmps.u.lt p0.x, 3, r0.x
(rpt2)nop
predt
ldib.b.untyped.1d.u32.1.imm r1.x, r0.x, 0
prede
(rpt6)nop
add.u r1.y, r1.x, 1 ; error: raw-sy
(sy)(ss)nop
end
