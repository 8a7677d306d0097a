.color1 $1
floor.v1 $0.xy ^const0, ceil.s1 $0.z ^const0.y, const0 2.75 -2.75
ceil.v1 $1.xy ^const0, floor.s1 $0.w ^const0.y, const0 2.75 -2.75
fract.v1 $1.z ^const0.y, fract.s1 $1.w ^const0.x, const0 2.75 -2.75, stop
; expect color: 2 -3 -2 -3
; expect color1: 3 -2 0.25 0.75
