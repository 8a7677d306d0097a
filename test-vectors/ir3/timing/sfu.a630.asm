; The move issues in cycle 0, the nops in 1 to 6 and rcp in 7. Its result is due in 7 + 10 = 17.
; The add could issue in 8, so it waits 9 cycles. It issues in 17 and end in 18.
; Other waves hide the whole stall, which leaves the 10 issue cycles.
; expect cycles: 19
; expect counters: 19 cycles, 6 nop-cycles, 9 ss-stall-cycles, 10 throughput-cycles
mov.f32f32 r1.x, c0.x
(rpt5)nop
rcp r0.x, r1.x
(ss)add.f r0.y, r0.x, r0.x ; expect stall: 9 ss for line 8
end
