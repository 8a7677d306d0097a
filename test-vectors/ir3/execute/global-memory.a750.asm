; a7xx counts the index in bytes.
; expect buf0: 1 2 3 3
@buf 4 (c0.x) 1, 2, 3
(rpt1)mov.u32u32 r0.x, (r)c0.x
mov.u32u32 r0.z, 4
(rpt4)nop
ldg.a.u32 r1.x, g[r0.x+r0.z+4], 1
(sy)stg.a.u32 g[r0.x+r0.z+8], r1.x, 1
end
