; The load's result overwrites the address of the store.
stl.u32 l[r0.x], r1.x, 1
ldl.u32 r0.x, l[r0.z], 1 ; warning: war-in-order
(sy)(ss)nop
end
