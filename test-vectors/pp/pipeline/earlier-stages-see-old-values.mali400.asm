mov.v0 $1 ^const0, const0 1 2 3 4
mov.v0 $0 $1, mov.v1 $1 ^const0, const0 9 9 9 9, stop
; expect color: 1 2 3 4
