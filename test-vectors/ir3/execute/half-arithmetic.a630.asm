; expect halves: 0x4200 0x6800 0 0x3c00
; expect widened: 3.0 0xfffe 0xfffffffe 90000
; expect merged: 0x40003c00
@const(c0.x) 1.0, 2.0, 2048.0, 0x3f802000
@const(c1.x) 0x1ffff, 300, 0x3f804000, 0x3f801fff
@out(hr4.x) halves (wrmask=0xf)
@out(r4.x) widened (wrmask=0xf)
@out(r0.x) merged
(rpt3)mov.f16f16 hr0.x, (r)hc0.x    ; a float operation narrows the const
(rpt1)mov.u16u16 hr1.x, (r)hc1.x    ; any other takes its low bits
mov.f32f32 r1.x, c1.w
(rpt2)nop
add.f hr4.x, hr0.x, hr0.y
add.f hr4.y, hr0.z, hr0.x           ; 2049 is a tie between 2048 and 2050
mad.f16 hr4.z, hr0.w, hr0.w, (neg)hc1.z
add.f hr4.w, r1.x, (0.0)            ; a full result narrows toward zero
add.f r4.x, hr0.x, hr0.y
add.u r4.y, hr1.x, hr1.x
add.s r4.z, hr1.x, hr1.x
mul.u24 r4.w, hr1.y, hr1.y          ; keeps 32 bits
end
