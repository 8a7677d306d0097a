; The vector multiplier has no operation 20.
mov.v1 $0 ^const0, const0 1, stop, bits.vmul 0x50000000000 ; error: undefined-encoding
