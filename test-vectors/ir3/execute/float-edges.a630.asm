; (1 + 2^-12)^2 is 1 + 2^-11 + 2^-24. A fused mad would keep the 2^-24 after the subtraction.
; expect out: 0 0 0x80000000 0x80000000
@const(c0.x) 0x3f800800, 0x3f801000, 0x00400000, 0x80800000
@out(r1.x) out (wrmask=0xf)
(rpt3)mov.u32u32 r0.x, (r)c0.x
(rpt2)nop
mad.f32 r1.x, r0.x, r0.x, (neg)r0.y
mul.f r1.y, r0.z, (4.0)         ; a denormal source counts as zero
mul.f r1.z, r0.w, (0.5)         ; a denormal result becomes zero, and keeps its sign
min.f r1.w, (0.0), (neg)r0.z    ; -0 is below +0
end
