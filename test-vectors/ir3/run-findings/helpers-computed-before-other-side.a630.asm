; stage: fragment
; The coordinate was ready before (eq). What the other side of the region writes there is no coordinate.
; expect kept: 1
@localsize 3, 1, 1
@in(r0.x) pixel (wrmask=0x3)
@out(r3.x) kept
mov.u32u32 r3.x, 1
cmps.f.eq p0.x, r0.x, (1.0)
(eq)(rpt5)nop
predt
mov.u32u32 r0.y, 0
predf
(rpt5)nop
dsx (f32)(x)r2.x, r0.y
prede
(sy)end
