; expect buf0: 63 2  0 3
@localsize 64, 1, 1
@buf 128
@invocationid(r0.x)
shl.b r2.x, r0.x, 1
shfl.rup.u32 r1.x, r0.x, 1
shfl.rdown.u32 r1.y, r0.x, 2
(ss)(rpt4)nop
stib.b.untyped.1d.u32.2.imm r1.x, r2.x, 0
end
