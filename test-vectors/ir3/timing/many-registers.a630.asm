; With 25 vec4s, 2 * floor(96 / 25) = 6 waves are resident. Each takes 7 + 100 + 1 = 108 cycles, so one ends every 18.
; model: ir3.ubo = [100, 100, 100, 100]
; expect counters: 108 cycles, 6 nop-cycles, 99 sy-stall-cycles, 18 throughput-cycles
@ubo 4 1, 2, 3, 4
mov.u32u32 r0.x, 0
(rpt5)nop
ldc.offset0.1.imm r24.x, r0.x, 0
(sy)end
