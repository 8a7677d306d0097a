; A thread that has stopped keeps its colour while the others go on.
.varying 0 0 0 0 0, 1 0 0 0, 0 0 0 0, 1 0 0 0
load.v $1.x 0.x, branch.ne $1.x ^const0.x other, const0 0
mov.v0 $0 ^const0.x, const0 5, stop
other: mov.v0 $0 ^const0.x, const0 7, stop
; expect color: 5 5 5 5, 7 7 7 7, 5 5 5 5, 7 7 7 7
