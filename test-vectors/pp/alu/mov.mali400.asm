; One move on each of the five ALUs. Abs applies before neg.
.color1 $1
mov.v0 $1 ^const0.wzyx, mov.s0 $0.x -^const0.y, mov.v1 $0.y abs(^const0), mov.s1 $0.z -abs(^const0.y), mov.s2 $0.w -abs(^const0.z), const0 1 -2 3 -4, stop
; expect color: 2 2 -2 -3
; expect color1: -4 3 -2 1
