.color1 $1
min.v0 $0.x ^const0.x ^const0.y, min.s0 $0.y ^const0.y ^const0.x, max.v1 $0.z ^const0.x ^const0.y, max.s1 $0.w ^const0.y ^const0.x, const0 -3 2
max.v0 $1.x ^const0.y ^const0.x, max.s0 $1.y ^const0.x ^const0.y, min.v1 $1.z ^const0.y ^const0.x, min.s1 $1.w ^const0.x ^const0.y, const0 -3 2, stop
; expect color: -3 -3 2 2
; expect color1: 2 2 -3 -3
