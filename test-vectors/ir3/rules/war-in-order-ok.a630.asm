; The second load's result goes elsewhere.
ldg.u32 r1.x, g[r0.x], 1
ldg.u32 r1.y, g[r0.z], 1
(sy)(ss)nop
end
