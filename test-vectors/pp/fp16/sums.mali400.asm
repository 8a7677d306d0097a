; sum3 rounds 2048 + 1 before it adds the second 1. sum4 rounds only at the end.
sum3.v1 $0.xy ^const0, const0 2048 1 1 0
sum4.v1 $0.zw ^const0, const0 2048 1 1 0, stop
; expect color: 2048 2048 2050 2050
