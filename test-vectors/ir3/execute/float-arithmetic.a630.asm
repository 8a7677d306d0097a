; expect basic: 4.0 -3.75 -1.5 2.5
; expect rounded: -2.0 -1.0 -1.0 2.0
; expect modified: -1.0 -1.5 1.0 0
; expect compared: 1 0 0 1
@const(c0.x) -1.5, 2.5, 0x7fc00000, 0.0
@out(r1.x) basic (wrmask=0xf)
@out(r2.x) rounded (wrmask=0xf)
@out(r3.x) modified (wrmask=0xf)
@out(r4.x) compared (wrmask=0xf)
(rpt2)mov.f32f32 r0.x, (r)c0.x
(rpt2)nop
add.f r1.x, (abs)r0.x, r0.y
mul.f r1.y, r0.x, r0.y
min.f r1.z, r0.z, r0.x          ; a NaN loses
max.f r1.w, r0.y, r0.z
floor.f r2.x, r0.x
ceil.f r2.y, r0.x
trunc.f r2.z, r0.x
rndne.f r2.w, r0.y              ; a tie goes to the even number
sign.f r3.x, r0.x
absneg.f r3.y, (absneg)r0.x
add.f (sat)r3.z, r0.y, (1.0)
max.f (sat)r3.w, r0.z, r0.z     ; (sat) turns a NaN into zero
cmps.f.lt r4.x, r0.x, r0.y
cmps.f.ge r4.y, r0.z, r0.x      ; with a NaN only ne holds
cmps.f.eq r4.z, r0.z, r0.z
cmps.f.ne r4.w, r0.z, r0.z
end
