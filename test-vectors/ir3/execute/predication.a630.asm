; expect buf0: 6 5 6 5
@localsize 4, 1, 1
@buf 4
@invocationid(r0.x)
and.b p0.x, r0.x, 1
(rpt5)nop
predt
mov.u32u32 r1.x, 5
predf
mov.u32u32 r1.x, 6
prede
(rpt5)nop
stib.b.untyped.1d.u32.1.imm r1.x, r0.x, 0
end
