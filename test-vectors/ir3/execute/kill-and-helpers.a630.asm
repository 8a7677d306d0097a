; stage: fragment
; Lane 1 is killed and lane 3 is a helper. Neither stores or has an output, but lane 1 still feeds dsx.
; expect out: 1.0 1.0
; expect buf0: 1.0 0 1.0 0
@localsize 3, 1, 1
@buf 4
@in(r0.x) pixel (wrmask=0x3)
@out(r1.x) out
(nop3) mad.f32 r2.x, r0.y, r0.y, r0.y
(nop3) add.f r2.x, r2.x, r0.x
cov.f32u32 r2.x, r2.x
cmps.f.eq p0.x, r0.x, (1.0)
(rpt5)nop
kill p0.x
dsx (f32)(x)r1.x, r0.x
(sy)stib.b.untyped.1d.u32.1.imm r1.x, r2.x, 0
(eq)nop
end
