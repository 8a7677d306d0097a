; The mended twin of: the base of ldc.k comes through a register.
mov.u16u16 hr0.x, 16
(rpt2)nop
mova1 a1.x, hr0.x
(rpt5)nop
ldc.1.k.imm c[a1.x], 0, 0
(sy)mov.u32u32 r1.x, c4.y
end
