; The stand-in texture echoes the texture's index in z and the sampler's in w.
; expect indexed: 4 6
; expect through_a1: 20 2
; expect split: 0 0  0 0  0 0  0 0
; expect half: 0x3c00 0x3c00
@localsize 4, 1, 1
@out(r2.z) indexed (wrmask=0x3)
@out(r3.z) through_a1 (wrmask=0x3)
@out(r4.z) split (wrmask=0x3)
@out(hr10.x) half (wrmask=0x3)
(rpt3)mov.f32f32 r6.x, (1.0)
(rpt3)mov.f32f32 r7.x, (0.0)
mov.u16u16 hr0.x, 4
mov.u16u16 hr0.y, 6
mova1 a1.x, 160
(rpt5)nop
isam.s2en.uniform.1d (u32)(zw)r2.x, r7.x, hr0.x
isam.base0.1d (u32)(zw)r3.x, r7.x, s#2, a1.x
saml (f16)(xy)hr10.x, r6.x, r7.x, s#0, t#0
samgp0 (f32)(zw)r4.x, r6.x, s#0, t#0
samgp1 (f32)(zw)r4.x, r6.x, s#0, t#0
(sy)samgp2 (f32)(zw)r4.x, r6.x, s#0, t#0
(sy)samgp3 (f32)(zw)r4.x, r6.x, s#0, t#0
(sy)end
