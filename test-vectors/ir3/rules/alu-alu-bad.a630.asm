; Two slots lie between write and read, of three.
add.f r1.x, r0.x, r0.y
(rpt1)nop
mul.f r2.x, r1.x, r1.x ; error: alu-alu
end
