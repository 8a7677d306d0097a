; One value passes through every stage of one instruction: 3, 6, 7, 49 / 7.
.varying 0 3 0 0 0
load.v $1.x 0.x, mul.s0 $1.y $1.x ^const0.x, add.s1 $1.z $1.y ^const0.y, mul.s2 $0 $1.z $1.xyzz, const0 2 1, stop
; expect color: 21 42 49 49
