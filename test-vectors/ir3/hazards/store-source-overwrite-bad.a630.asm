; The value register of a store is overwritten before the store is known to have read it.
stl.u32 l[r0.x], r0.y, 1
mov.u32u32 r0.y, 0 ; error: war-ss
(sy)(ss)nop
end
