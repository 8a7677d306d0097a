; The load and the move touch different lanes, so the run finds nothing.
; expect buf0: 0 8
@localsize 2, 1, 1
@buf 2 7, 8
@invocationid(r0.x)
and.b p0.x, r0.x, 1
(rpt5)nop
predt
ldib.b.untyped.1d.u32.1.imm r1.x, r0.x, 0
predf
mov.u32u32 r1.x, 0 ; warning: lane-overlap
prede
(sy)(rpt5)nop
stib.b.untyped.1d.u32.1.imm r1.x, r0.x, 0
end
