; stage: fragment
; The stand-in texture echoes the coordinates (varyings 4 and 5), the texture and the sampler.
; expect out: 4.0 5.0 2 1
@in(r0.x) ij (wrmask=0x3)
@out(r1.x) out (wrmask=0xf)
@tex(r1.x) src=4, bindless=0, samp=1, tex=2, wrmask=0xf, opc=sam
bary.f (ei)r63.x, 0, r0.x
(sy)end
