; stage: fragment
; The quad holds 0, 1, 4 and 9. Coarse derivatives start at its top left; fine ones stay in their row or column.
; expect out: 1.0 4.0 1.0 4.0  1.0 4.0 1.0 8.0  1.0 4.0 5.0 4.0  1.0 4.0 5.0 8.0
@localsize 4, 1, 1
@in(r0.x) ij (wrmask=0x3)
@out(r1.x) out (wrmask=0xf)
(nop3) bary.f (ei)r0.z, 0, r0.x
mul.f r0.z, r0.z, r0.z
(rpt5)nop
dsx (f32)(x)r1.x, r0.z
dsy (f32)(x)r1.y, r0.z
dsxpp.1 (x)r1.z, r0.z
dsxpp.1.p (x)r1.z, r0.z
dsypp.1 (x)r1.w, r0.z
dsypp.1.p (x)r1.w, r0.z
(sy)end
