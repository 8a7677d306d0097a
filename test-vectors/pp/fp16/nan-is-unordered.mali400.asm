; Zero times infinity is a NaN, for which no comparison holds: not even `ne`.
mul.s0 $1.x ^const0.x ^const0.y, const0 0 inf
ne.v0 $0.x $1.x ^const0.x, eq.s0 $0.y $1.x $1.x, gt.v1 $0.z $1.x ^const0.x, ge.s1 $0.w $1.x ^const0.x, const0 0, stop
; expect color: 0 0 0 0
