; The colour compares 3 with 2 on the multiplier, and the second colour 2 with 2 on the adder.
.color1 $1
gt.s0 $0.x ^const0.x ^const0.y, gt.s1 $1.x ^const0.y ^const0.y, const0 3 2
ge.s0 $0.y ^const0.x ^const0.y, ge.s1 $1.y ^const0.y ^const0.y, const0 3 2
eq.s0 $0.z ^const0.x ^const0.y, eq.s1 $1.z ^const0.y ^const0.y, const0 3 2
ne.s0 $0.w ^const0.x ^const0.y, ne.s1 $1.w ^const0.y ^const0.y, const0 3 2, stop
; expect color: 1 1 0 1
; expect color1: 0 1 1 0
