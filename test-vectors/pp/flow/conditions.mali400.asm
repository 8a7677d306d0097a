; Each taken branch skips an add, so the colour's x sums the conditions that fail: gt 1, eq 2, lt 4, ge 8, le 16, ne 32.
.varying 0 1 0 0 0, 2 0 0 0, 3 0 0 0, 2 0 0 0
load.v $1.x 0.x, mov.v0 $0 ^const0.y, branch.gt $1.x ^const0.x eq, const0 2 0
add.s1 $0.x $0.x ^const0.x, const0 1
eq: branch.eq $1.x ^const0.x lt, const0 2
add.s1 $0.x $0.x ^const0.x, const0 2
lt: branch.lt $1.x ^const0.x ge, const0 2
add.s1 $0.x $0.x ^const0.x, const0 4
ge: branch.ge $1.x ^const0.x le, const0 2
add.s1 $0.x $0.x ^const0.x, const0 8
le: branch.le $1.x ^const0.x ne, const0 2
add.s1 $0.x $0.x ^const0.x, const0 16
ne: branch.ne $1.x ^const0.x end, const0 2
add.s1 $0.x $0.x ^const0.x, const0 32
end: stop
; expect color: 11 0 0 0, 37 0 0 0, 22 0 0 0, 37 0 0 0
