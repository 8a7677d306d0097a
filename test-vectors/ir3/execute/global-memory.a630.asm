; expect buf0: 0x44332211 2 3 3 0x44332211 0x4433
@buf 6 (c0.x) 0x44332211, 2, 3
(rpt1)mov.u32u32 r0.x, (r)c0.x
mov.u32u32 r0.z, 1
(rpt5)nop
ldg.a.u32 r1.x, g[r0.x+((r0.z+1)<<2)], 1
ldg.u32 r1.y, g[r0.x], 1
ldg.u16 hr8.x, g[r0.x+2], 1
(sy)stg.a.u32 g[r0.x+(((r0.z<<1)+1)<<2)], r1.x, 2
stg.u16 g[r0.x+20], hr8.x, 1
end
