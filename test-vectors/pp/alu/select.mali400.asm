; The scalar multiplier's result is the one condition of all lanes.
.color1 $1
.varying 0 0 0 0 0, -3 0 0 0, 0 0 0 0, 0 0 0 0
load.v $2.x 0.x, mov.s0 $2.x, sel.v1 $0 ^const0 ^const1, const0 1 2 3 4, const1 5 6 7 8
mov.v0 $1.yzw ^const0.x, gt.s0 ^const0.x $2.x, sel.s1 $1.x ^const0.y ^const0.z, const0 0 10 20, stop
; expect color: 5 6 7 8, 1 2 3 4
; expect color1: 20 0 0 0, 10 0 0 0
