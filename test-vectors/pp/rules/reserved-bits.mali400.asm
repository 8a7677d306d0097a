load.u 0, mov.v0 $0 ^uniform, stop, bits.load 0x4 ; error: reserved-bits
