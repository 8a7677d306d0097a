; The low three bits of a multiplier's opcode are a signed power of two.
mul.v0 $0.x ^const0<<1 ^const0, mul.s0 $0.y ^const0.x<<3 ^const0.x, const0 3
mul.v0 $0.z ^const0.x<<7 ^const0.x, mul.s0 $0.w ^const0.x<<4 ^const0.x, const0 3, stop
; expect color: 18 72 4.5 0.5625
