; ldg issues in cycle 8 and is due in 118. ldc issues in 9 and is due in 31. Mesa's estimate would wait for the
; later instruction; the wave waits from 10 for the slower one. end issues in 118.
; Each ldg holds the memory unit for 173 - 110 = 63 cycles, and that limits the throughput.
; expect counters: 119 cycles, 6 nop-cycles, 108 sy-stall-cycles, 63 throughput-cycles
@buf 1 (c0.x)
@ubo 4 1, 2, 3, 4
(rpt1)mov.u32u32 r0.x, (r)c0.x
(rpt5)nop
ldg.u32 r1.x, g[r0.x], 1
ldc.offset0.1.imm r1.y, 0, 0
(sy)end ; expect stall: 108 sy for line 9
