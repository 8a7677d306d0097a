; A narrow store leaves the other lanes alone.
.stack 2
mov.v0 $1 ^const0, store.t -2 $1, const0 1 2 3 4
store.t -2.zw $1
store.t -2.x $1.w
load.t -2, mov.v0 $0 ^uniform, stop
; expect color: 4 2 1 2
