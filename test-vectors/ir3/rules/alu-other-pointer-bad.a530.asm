; From a5xx on, r0.y is the upper half of the address.
mov.u32u32 r0.y, 0
stg.u32 g[r0.x], r1.x, 1 ; error: alu-other
(sy)(ss)nop
end
