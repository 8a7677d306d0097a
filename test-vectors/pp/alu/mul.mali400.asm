; Both multipliers, and the combiner's scalar times vector.
.color1 $1
.uniform 0 1.5 -2 0.25 8
load.u 0, mul.v0 $0.xyz ^uniform ^const0, mul.s0 $0.w ^uniform.w ^uniform.y, const0 2 3 -4
mul.s2 $1 -$0.z $0.wzyx, stop
; expect color: 3 -6 -1 -16
; expect color1: -16 -1 -6 3
