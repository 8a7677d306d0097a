.uniform 0 1 2 3 4
mov.s0 $1.x ^const0.x, const0 1
load.u 0+$1.x, mov.v0 $0 ^uniform, stop ; run-warning: missing-input
; expect color: poison
