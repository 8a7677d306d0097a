; Each lane indexes with its own a0.x: it reads c<id + 1>, and writes 7 over element id of r2.
; expect buf0: 7 0 0 11  0 7 0 12  0 0 7 13
@localsize 3, 1, 1
@buf 12
@const(c0.x) 10, 11, 12, 13
@invocationid(r0.x)
cov.u32s16 hr8.x, r0.x
shl.b r1.x, r0.x, 2
(rpt2)mov.u32u32 r2.x, 0
mova a0.x, hr8.x
(rpt5)nop
mov.u32u32 r<a0.x + 8>, 7
(ul)mov.u32u32 r2.w, c<a0.x + 1>
(rpt5)nop
stib.b.untyped.1d.u32.4.imm r2.x, r1.x, 0
end
