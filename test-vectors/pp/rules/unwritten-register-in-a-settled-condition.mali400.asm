; `false && x` and `true || x` do not depend on x, which is undefined on one side of an `if`.
.varying 0 1 0 0 0
load.v $2.x 0.x, branch.ne $2.x ^const0.x join, const0 0
mov.v0 $1 ^const0, const0 1 2 3 4
join: gt.v0 $3 $1 ^const0, const0 0 0 0 0 ; warning: unwritten-register
mul.v0 $0.xy $3 ^const0, const0 0 0 0 0
max.v0 $0.zw $3 ^const0, const0 1 1 1 1, stop
; expect color: 0 0 1 1
