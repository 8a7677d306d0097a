; A load that is issued and waited for takes longer than any distance. Without the wait it fills one slot.
add.f r1.x, r4.x, r4.y
ldg.u32 r2.x, g[r0.x], 1
(sy)mul.f r3.x, r1.x, r2.x ; warning: strict-clock
(rpt5)nop
add.f r1.y, r4.x, r4.y
ldg.u32 r2.y, g[r0.x], 1
mul.f r3.y, r1.y, r1.y ; error: alu-alu
(sy)(ss)nop
end
