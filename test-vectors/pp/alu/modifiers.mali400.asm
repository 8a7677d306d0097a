; `.int` truncates, although lima calls it "round".
.color1 $1
mov.sat.v0 $0.xyz ^const0, mov.pos.s0 $0.w ^const0.x, const0 -2 0.5 3
mov.int.v1 $1.xy ^const0, mov.pos.s1 $1.z ^const0.x, mov.sat.s2 $1.w ^const0.x, const0 2.75 -2.75, stop
; expect color: 0 0.5 1 0
; expect color1: 2 -2 2.75 1
