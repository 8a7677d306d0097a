; A clear bit 21 makes the offset of ldc a half register.
; expect out: 5 5
@ubo 8 1, 2, 3, 4, 5, 6, 7, 8
@out(r1.x) out (wrmask=0x3)
mov.u32u32 r0.x, 0x70001
mov.u32u32 r0.y, 1
(rpt5)nop
ldc.offset0.1.imm r1.x, hr0.x, 0
ldc.offset0.1.imm r1.y, r0.y, 0
(sy)end
