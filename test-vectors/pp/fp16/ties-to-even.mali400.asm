; Above 2048 fp16 holds only even numbers.
add.v1 $0 ^const0.x ^const1, const0 2048, const1 1 3 1.5 0.5, stop
; expect color: 2048 2052 2050 2048
