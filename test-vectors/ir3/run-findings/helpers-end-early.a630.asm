; stage: fragment
@in(r0.x) pixel (wrmask=0x3)
(eq)nop
add.f r1.x, r0.x, r0.y ; error: eq-early
(rpt5)nop
dsx (f32)(x)r2.x, r1.x ; error: eq-early ; run-error: eq-early
(sy)end
