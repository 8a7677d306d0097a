; Before a5xx an address is one register, so nothing reads r0.y.
mov.u32u32 r0.y, 0
stg.u32 g[r0.x], r1.x, 1
(sy)(ss)nop
end
