.color $1
.depth $2
mov.v0 $1 ^const0, const0 1, stop ; error: unwritten-output ; run-error: unwritten-output
; expect depth: poison
