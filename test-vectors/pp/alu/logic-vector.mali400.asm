; Any value but zero is true, and a result is 0 or 1.
.color1 $1
.uniform 0 0 0 -2 0.5
load.u 0, and.v0 $2 ^uniform ^const0, const0 0 3 0 3
load.u 0, or.v0 $3 ^uniform ^const0, const0 0 3 0 3
load.u 0, xor.v0 $4 ^uniform ^const0, const0 0 3 0 3
load.u 0, not.v0 $1 ^uniform
; The colour is and + 2 or + 4 xor.
mul.v0 $3 ^const0.x, add.v1 $0 ^v0 $2, const0 2
mul.v0 $4 ^const0.x, add.v1 $0 ^v0 $0, const0 4, stop
; expect color: 0 6 6 3
; expect color1: 1 1 0 0
