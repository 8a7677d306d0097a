.color1 $1
eq.v0 $0 ^const0 ^const1, ne.v1 $2 ^const0 ^const1, const0 1 2 3 0, const1 2 2 2 -0
ne.v0 $3 ^const0 ^const1, eq.v1 $1 ^const0 ^const1, const0 1 2 3 0, const1 2 2 2 -0
; Each colour is eq + 2 ne.
mul.v0 $3 ^const0.x, add.v1 $0 ^v0 $0, const0 2
mul.v0 $2 ^const0.x, add.v1 $1 ^v0 $1, const0 2, stop
; expect color: 2 1 2 1
; expect color1: 2 1 2 1
