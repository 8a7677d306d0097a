; stage: fragment
; The stand-in varying n is n + i + 2j, and (i, j) is (0, 0) in lane 0 and (1, 0) in lane 1.
; expect out: 3.0 4.0 6.0 7.0  4.0 5.0 6.0 7.0
@localsize 2, 1, 1
@in(r0.x) ij (wrmask=0x3)
@out(r1.x) out (wrmask=0xf)
ldlv.u32 r1.w, l[7], 1
(rpt1)bary.f r1.x, (r)3, r0.x
(ss)flat.b (ei)r1.z, 6, 6
end
