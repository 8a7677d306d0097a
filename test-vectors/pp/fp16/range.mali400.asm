; The smallest normal number is 2^-14: below it results and operands are zero. Above 65504 lies infinity.
mul.v0 $0 ^const0 ^const1, const0 0.0078125 0.0078125 0x0200 256, const1 0.0078125 0.00390625 1024 256, stop
; expect color: 0.00006103515625 0 0 inf
