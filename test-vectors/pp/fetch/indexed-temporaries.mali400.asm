.stack 2
.varying 0 0 0 0 0, 1 0 0 0, 1 0 0 0, 0 0 0 0
load.v $2.x 0.x, mov.v0 $1 ^const0, store.t -2 $1, const0 1 2 3 4
mov.v0 $1 -$1, store.t -1 $1
load.t -2+$2.x, mov.v0 $0 ^uniform, stop ; warning: unwritten-temporary
; expect color: 1 2 3 4, -1 -2 -3 -4
