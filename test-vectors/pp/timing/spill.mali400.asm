; A load and a store of four fp16 lanes each share 64 bits a cycle, so the instruction with both takes two.
; expect counters: 4 cycles, 1 spill-stall-cycles
.stack 2
mov.v0 $1 ^const0, store.t -2 $1, const0 1 2 3 4
load.t -2, mov.v0 $0 ^uniform, store.t -1 $0 ; expect stall: 4 spill for line 5
mov.v0 $0 $0.wzyx, stop
