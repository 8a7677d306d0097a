; expect fault: outside every buffer
@buf 1 (c0.x)
(rpt1)mov.u32u32 r0.x, (r)c0.x
(rpt5)nop
ldg.u32 r1.x, g[r0.x+4], 1
(sy)end
