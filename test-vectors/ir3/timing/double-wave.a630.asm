; 128 lanes make one double wave, whose slots take two cycles: 3 + 2 + 6 + 1 = 12 slots come before the add.
; rcp issues in cycle 22 and takes 20, so the add waits from 24 until 42. With it and end, 14 slots take 28 cycles.
; Throughput is stated for 64 lanes, which is half of those.
; expect counters: 46 cycles, 16 nop-cycles, 18 ss-stall-cycles, 14 throughput-cycles
@localsize 128, 1, 1
(rpt2)mov.f32f32 r1.x, (r)c0.x
(rpt1)nop
(rpt5)nop
rcp r0.x, r1.x
(ss)add.f r0.y, r0.x, r0.x ; expect stall: 18 ss for line 9
end
