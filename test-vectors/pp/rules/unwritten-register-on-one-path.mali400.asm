; GLSL may leave a variable undefined on one side of an `if`.
.varying 0 0 0 0 0, 1 0 0 0, 0 0 0 0, 0 0 0 0
load.v $2.x 0.x, branch.ne $2.x ^const0.x join, const0 0
mov.v0 $1 ^const0, const0 1 2 3 4
join: mov.v0 $0 $1, stop ; warning: unwritten-register ; run-warning: unwritten-register
; expect color: 1 2 3 4, poison
