; Each lane has its own, and a half store leaves the other half of the word alone.
; expect buf0: 0x00070000 0x00070001
@localsize 2, 1, 1
@buf 2
@pvtmem 16
@invocationid(r0.x)
mov.u16u16 hr4.x, 7
(rpt5)nop
stp.u32 p[r0.y+8], r0.x, 1
stp.u16 p[r0.y+10], hr4.x, 1
ldp.u32 r1.x, p[r0.y+8], 1
(sy)stib.b.untyped.1d.u32.1.imm r1.x, r0.x, 0
end
