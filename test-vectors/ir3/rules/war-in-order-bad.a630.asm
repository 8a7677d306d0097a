; The second load's result overwrites the address of the first.
ldg.u32 r1.x, g[r0.x], 1
ldg.u32 r0.x, g[r0.z], 1 ; warning: war-in-order
(sy)(ss)nop
end
