; At 32 bits a cycle, four fp32 varyings take four cycles.
; model: pp.varying_bits_per_cycle = 32
; expect counters: 4 cycles, 3 varying-stall-cycles
.varying 0 1 2 3 4
load.v $0 0, stop
