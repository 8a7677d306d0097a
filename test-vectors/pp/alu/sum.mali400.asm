; A sum folds the swizzled lanes, and goes to every lane of the mask.
sum3.v1 $0.xy ^const0.wzyx, const0 1 2 4 8
mul.v0 ^const0 ^const0, sum4.v1 $0.zw ^v0, const0 1 2 4 8, stop
; expect color: 14 14 85 85
