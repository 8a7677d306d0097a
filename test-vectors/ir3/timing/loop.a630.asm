; A loop counts once for each trip. Before it: 2 + 6 = 8 cycles.
; A trip: rcp 1, the add 4, the compare 1, 6 nops and the branch 1 make 13, and the add waits 9 for rcp: 22.
; Three trips and end: 8 + 66 + 1 = 75, of which 6 + 3 * 9 are nops.
; expect counters: 75 cycles, 33 nop-cycles, 27 ss-stall-cycles, 48 throughput-cycles
mov.u32u32 r0.x, 0
mov.f32f32 r1.x, c0.x
(rpt5)nop
again:
rcp r1.y, r1.x
(ss)(nop3) add.u r0.x, r0.x, 1 ; expect stall: 27 ss for line 9
cmps.u.lt p0.x, r0.x, 3
(rpt5)nop
br p0.x, #again
(jp)end
