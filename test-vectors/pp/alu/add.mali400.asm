add.v1 $0.xyz ^const0 -^const0.w, add.s1 $0.w ^const0.w ^const0.y, const0 1 2.5 -3 0.25, stop
; expect color: 0.75 2.25 -3.25 2.75
