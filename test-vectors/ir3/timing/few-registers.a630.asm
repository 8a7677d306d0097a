; With one vec4, 16 waves are resident. They hide the load, so the 7 + 1 + 4 = 12 issue cycles limit the throughput.
; The load issues in 7 and is due in 107, and (sy) waits from 8. many-registers.a630.asm has 3 nops fewer, yet is slower.
; model: ir3.ubo = [100, 100, 100, 100]
; expect counters: 111 cycles, 9 nop-cycles, 99 sy-stall-cycles, 12 throughput-cycles
@ubo 4 1, 2, 3, 4
mov.u32u32 r0.x, 0
(rpt5)nop
ldc.offset0.1.imm r0.y, r0.x, 0
(sy)(rpt2)nop
end
