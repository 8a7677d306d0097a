.color1 $1
and.s0 $0.x ^const0.x ^const0.y, const0 0 -2
and.s0 $0.y ^const0.y ^const0.y, const0 0 -2
or.s0 $0.z ^const0.x ^const0.y, const0 0 -2
or.s0 $0.w ^const0.x ^const0.x, const0 0 -2
xor.s0 $1.x ^const0.y ^const0.x, const0 0 -2
xor.s0 $1.y ^const0.y ^const0.z, const0 0 -2 7
not.s0 $1.z ^const0.x, const0 0 -2
not.s0 $1.w ^const0.y, const0 0 -2, stop
; expect color: 0 1 1 0
; expect color1: 1 0 1 0
