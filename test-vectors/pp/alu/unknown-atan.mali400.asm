; No source says what the three arctangent steps compute. They decode, and a run refuses them by name.
atan.s2 $1.xyz ^const0.x, const0 1
atan2.s2 $1.xyz ^const0.x ^const0.y, const0 1 2
atan_pt2.s2 $1.x $1
mov.v0 $0 $1.x, stop
; expect fault: atan
