; Angles are in turns.
exp2.s2 $0.x ^const0.x, const0 -3
log2.s2 $0.y ^const0.x, const0 32
sin.s2 $0.z ^const0.x, const0 2.75
cos.s2 $0.w ^const0.x, const0 0.5, stop
; expect color: 0.125 5 -1 -1
