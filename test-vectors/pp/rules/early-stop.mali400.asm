; The depth's register happens to hold something, so only the dead code gives the bug away.
.depth $1
mov.v0 $0 ^const0, mov.s0 $1.x ^const0.x, const0 1, stop ; error: early-stop
mov.s0 $1.x ^const0.x, const0 0.5, stop
