; The mended twin of: ldc.k fills two vec4 from const 16 on, so c5.w but not c6.x.
mova1 a1.x, 16
(rpt5)nop
ldc.2.k.imm c[a1.x], 0, 0
mov.u32u32 r1.x, c6.x
end
