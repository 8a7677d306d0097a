; The stand-in image has rows of four texels: (1, 1) is word 5, and (1, 0) is word 1.
; expect buf0: 0 9 0 0 0 18
@buf 6 0, 0, 0, 0, 0, 9
(rpt1)mov.u32u32 r0.x, 1
mov.u32u32 r0.z, 0
(rpt5)nop
ldib.b.typed.2d.u32.1.imm r1.y, r0.x, 0
(sy)stib.b.typed.2d.u32.1.imm r1.y, r0.y, 0
atomic.b.add.typed.2d.u32.1.imm r1.x, r0.x, 0
end
