; Less, equal, greater, and two zeros of opposite sign: on the multiplier, then on the adder.
.color1 $1
gt.v0 $0 ^const0 ^const1, ge.v1 $2 ^const0 ^const1, const0 1 2 3 0, const1 2 2 2 -0
ge.v0 $3 ^const0 ^const1, gt.v1 $1 ^const0 ^const1, const0 1 2 3 0, const1 2 2 2 -0
; Each colour is gt + 2 ge.
mul.v0 $3 ^const0.x, add.v1 $0 ^v0 $0, const0 2
mul.v0 $2 ^const0.x, add.v1 $1 ^v0 $1, const0 2, stop
; expect color: 0 2 3 2
; expect color1: 0 2 3 2
