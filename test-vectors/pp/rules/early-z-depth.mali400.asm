.pixel_kill
.depth $0
mov.v0 $0 ^const0, const0 1, stop ; error: early-z
