; With a latency of 25, the result of rcp is due in 7 + 25 = 32, and the add waits from 8 until then.
; model: ir3.sfu = 25
; expect counters: 34 cycles, 6 nop-cycles, 24 ss-stall-cycles, 10 throughput-cycles
mov.f32f32 r1.x, c0.x
(rpt5)nop
rcp r0.x, r1.x
(ss)add.f r0.y, r0.x, r0.x ; expect stall: 24 ss for line 6
end
