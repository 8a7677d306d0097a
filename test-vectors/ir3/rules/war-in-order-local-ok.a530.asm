; The load's result goes elsewhere.
stl.u32 l[r0.x], r1.x, 1
ldl.u32 r1.y, l[r0.z], 1
(sy)(ss)nop
end
