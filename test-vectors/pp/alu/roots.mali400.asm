rcp.s2 $0.x ^const0.x, const0 -4
sqrt.s2 $0.y ^const0.x, const0 6.25
rsqrt.s2 $0.z ^const0.x, const0 16
sqrt.s2 $0.w ^const0.x, const0 -1, stop
; expect color: -0.25 2.5 0.25 nan
