; Each thread has its own index.
.color1 $1
.varying 0 0 0 0 0, 1 0 0 0, 1 0 0 0, 0 0 0 0
.varying 1 1 2 3 4
.varying 2 5 6 7 8
.uniform 3 -1 -2 -3 -4
.uniform 4 -5 -6 -7 -8
load.v $2.x 0.x
load.v $0 1+$2.x, load.u 3+$2.x, mov.v0 $1 ^uniform, stop
; expect color: 1 2 3 4, 5 6 7 8, 5 6 7 8, 1 2 3 4
; expect color1: -1 -2 -3 -4, -5 -6 -7 -8
