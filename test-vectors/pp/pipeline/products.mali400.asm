; A multiplier hands its result to its adder, whether or not it also writes a register.
.color1 $1
mul.v0 $1 ^const0 ^const0, mul.s0 ^const0.y ^const0.z, add.v1 $0.xyz ^v0.zyx ^const0.x, add.s1 $0.w -^s0 ^const0.x, const0 1 2 3 4, stop
; expect color: 10 5 2 -5
; expect color1: 1 4 9 16
