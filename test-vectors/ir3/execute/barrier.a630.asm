; Each invocation reads what its mirror image, in the other wave, stored before the barrier.
; expect buf0: 255 254 253
@localsize 256, 1, 1
@buf 256
@localmem 1024
@invocationid(r0.x)
shl.b r1.x, r0.x, 2
(nop3) sub.u r1.y, 255, r0.x
shl.b r1.y, r1.y, 2
(rpt5)nop
stl.u32 l[r1.x], r0.x, 1
(sy)(ss)fence.r.w
(sy)(ss)bar.g
(sy)(ss)nop
ldl.u32 r2.x, l[r1.y], 1
(ss)nop
stib.b.untyped.1d.u32.1.imm r2.x, r0.x, 0
end
