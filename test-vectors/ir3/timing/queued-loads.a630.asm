; The first load starts in cycle 8 and holds the unit for 63 cycles. So the second, issued in 9, starts in 71.
; It reads its address only then, which (ss) waits for from 10. Its result is due in 71 + 110 = 181, and (sy) waits from 72.
; expect counters: 182 cycles, 7 nop-cycles, 61 ss-stall-cycles, 109 sy-stall-cycles, 126 throughput-cycles
@buf 2 (c0.x)
(rpt1)mov.u32u32 r0.x, (r)c0.x
(rpt5)nop
ldg.u32 r1.x, g[r0.x], 1
ldg.u32 r1.y, g[r0.x+4], 1
(ss)nop ; expect stall: 61 ss for line 8
(sy)end ; expect stall: 109 sy for line 8
