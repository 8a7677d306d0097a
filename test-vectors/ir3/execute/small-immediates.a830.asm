; Sources 1 and 3 of category 3 can be a signed byte or an entry of the float table.
; expect out: 83 22 7.0 0x4700
@out(r1.x) out (wrmask=0xf)
mov.u32u32 r0.x, 5
mov.f32f32 r0.y, (3.0)
mov.f16f16 hr1.x, h(3.0)
(rpt5)nop
mad.u24 r1.x, 16, r0.x, 3 ; bytes: 0x6200000406030610
mad.s24 r1.y, r0.x, r0.x, -3
mad.f32 r1.z, (2.0), r0.y, (1.0)
mad.f16 hr1.y, h(2.0), hr1.x, h(1.0)
(rpt2)nop
cov.u16u32 r1.w, hr1.y
end
