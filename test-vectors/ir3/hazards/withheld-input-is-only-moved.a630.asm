; Mesa spills and copies all of gl_FragCoord, though z and w are not enabled.
; stage: fragment
; state: withholds r0.z
; state: withholds r0.w
stp.u32 p[r2.x], r0.x, 4
(rpt3)mov.u32u32 r1.x, (r)r0.x
(ss)end
