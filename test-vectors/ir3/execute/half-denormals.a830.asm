; They survive as sources, as results and through conversions.
; expect out: 0x34400000 0x200 3
@out(r1.x) out (wrmask=0x7)
mov.u16u16 hr0.x, 3
mov.u16u16 hr0.y, 0x400
mov.u32u32 r0.z, 0x34400000
(rpt5)nop
cov.f16f32 r1.x, hr0.x
mul.f hr0.z, hr0.y, h(0.5)
cov.f32f16 hr0.w, r0.z
(rpt2)nop
cov.u16u32 r1.y, hr0.z
cov.u16u32 r1.z, hr0.w
end
