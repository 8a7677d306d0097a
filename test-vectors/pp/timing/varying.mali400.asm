; Each instruction takes one cycle, however full it is. Four fp32 varyings are 128 bits, and the unit moves 64 in a
; cycle, so the first takes two. That is 4 cycles for each of the quad's threads.
; expect cycles: 16
; expect counters: 4 cycles, 1 varying-stall-cycles
.varying 0 1 2 3 4
load.v $0 0 ; expect stall: 4 varying for line 6
load.v $0.xy 0.zw
mov.v0 $0 $0.wzyx, stop
