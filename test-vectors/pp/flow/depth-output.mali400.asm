; The outputs are whichever registers the render state names. The depth is lane x.
.color $3
.depth $5
mov.v0 $3 ^const0, mov.s0 $5.x ^const0.y, const0 1 0.375 0 1, stop
; expect color: 1 0.375 0 1
; expect depth: 0.375 0.375 0.375 0.375
