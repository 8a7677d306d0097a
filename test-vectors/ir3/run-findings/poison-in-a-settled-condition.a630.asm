; `false && x` and `true || x` do not depend on x. With the other truth value they do.
; expect buf0: 0 1 poison poison
@buf 4
mov.u32u32 r0.x, 0
mov.u32u32 r0.y, 1
cmps.s.ne r2.x, r9.x, 0
(rpt2)nop
and.b r1.x, r0.x, r2.x
or.b r1.y, r2.x, r0.y
and.b r1.z, r0.y, r2.x
or.b r1.w, r2.x, r0.x
(rpt5)nop
stib.b.untyped.1d.u32.4.imm r1.x, r0.x, 0 ; run-warning: poison-output
end
