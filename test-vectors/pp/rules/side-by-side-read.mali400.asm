mov.v0 $0 ^const0, const0 1 2 3 4
; The read sees the old value.
mov.v0 $0.x ^const0.x, mov.s0 $0.y $0.x, const0 9 ; error: side-by-side-read ; run-error: side-by-side-read
mov.v1 $0.z $0.w, mov.s1 $0.w ^const0.x, const0 9, stop ; error: side-by-side-read ; run-error: side-by-side-read
; expect color: 9 1 4 9
