; stage: fragment
; The stand-in texture echoes its request: s and t plus their offsets; the reference, layer, r or texture;
; and the level, bias, first y gradient, sample, gathered component or sampler.
; expect plain: 1.0 2.0 5 3
; expect biased: 1.0 2.0 3.0 5.0
; expect level: 0x3f800001 0x40000002 3.0 3
; expect projected: 0.25 0.5 0.75 0
; expect gradients: 1.0 2.0 0 7.0
; expect fetched: 1 2 0 3
; expect multisampled: 1 2 3 4
; expect gathered: 0 1 2 3
@const(c0.x) 1.0, 2.0, 3.0, 4.0
@const(c1.x) 5.0, 6.0, 7.0, 8.0
@const(c2.x) 1, 2, 3, 4
@out(r3.x) plain (wrmask=0xf)
@out(r4.x) biased (wrmask=0xf)
@out(r5.x) level (wrmask=0xf)
@out(r6.x) projected (wrmask=0xf)
@out(r7.x) gradients (wrmask=0xf)
@out(r8.x) fetched (wrmask=0xf)
@out(r9.x) multisampled (wrmask=0xf)
@out(r11.x) gathered (wrmask=0xf)
(rpt3)mov.u32u32 r0.x, (r)c0.x
(rpt3)mov.u32u32 r1.x, (r)c1.x
(rpt3)mov.u32u32 r2.x, (r)c2.x
(rpt5)nop
sam (f32)(xyzw)r3.x, r0.x, s#3, t#5
samb.3d (f32)(xyzw)r4.x, r0.x, r1.x, s#0, t#0
saml.a.o (f32)(xyzw)r5.x, r0.x, r2.x, s#0, t#0
sam.p.s (f32)(xyzw)r6.x, r0.x, s#0, t#0
samgq (f32)(xyzw)r7.x, r0.x, s#0, t#0
isaml (u32)(xyzw)r8.x, r2.x, r2.z, s#0, t#0
isamm.a (u32)(xyzw)r9.x, r2.x, s#0, t#0
gather4r (f32)(w)r10.y, r0.x, s#0, t#0
gather4g (f32)(w)r10.z, r0.x, s#0, t#0
gather4b (f32)(w)r10.w, r0.x, s#0, t#0
gather4a (f32)(w)r11.x, r0.x, s#0, t#0
(sy)end
