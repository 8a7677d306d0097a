mov.v0 $0 ^const0, mov.s0 $0.y ^const0.x, const0 1, stop ; error: side-by-side-write
