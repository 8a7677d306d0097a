; 47 * 47 is 2209, which becomes 2208 before the adder sees it.
mul.v0 ^const0.x ^const0.x, add.v1 $0 ^v0 -^const0.y, const0 47 2200, stop
; expect color: 8 8 8 8
