mov.v0 $0 ^const0, const0 1 2 3 4
add.s1 $0.y $3.x $0.y, stop ; error: unwritten-register ; run-error: unwritten-register
; expect color: 1 poison 3 4
