; stage: fragment
@in(r0.x) ij (wrmask=0x3)
@out(r4.x) out
@tex(r1.x) src=0, bindless=0, samp=0, tex=0, wrmask=0x1, opc=sam
mov.f32f32 r2.x, r1.x ; error: prefetch ; run-error: prefetch
ldlv.u32 r2.y, l[0], 1
bary.f (ei)r2.z, 1, r0.x ; error: ei-ldlv ; run-error: ei-ldlv
(sy)(ss)bary.f r2.w, 2, r0.x ; error: ei-last ; run-error: ei-last
(rpt5)nop
sam (f32)(x)r4.x, r0.x, s#0, t#0
end ; error: end-outputs ; run-error: end-outputs
