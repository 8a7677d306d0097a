; The first wave fills c1 and c2 for both: 256 invocations add c1.x + c2.y = 7 + 21.
; expect buf0: 7168
@localsize 256, 1, 1
@buf 1
@ubo 8 10, 11, 12, 13, 20, 21, 22, 23
shps #main
getone #main
mov.u32u32 r0.x, 7
mova1 a1.x, 8
(rpt5)nop
stc.u32 c[4], r0.x, 1
ldc.1.k.imm c[a1.x], 1, 0
(sy)(ss)shpe
main:
(jp)mov.u32u32 r1.y, c1.x
mov.u32u32 r0.x, 0
(rpt2)nop
add.u r1.y, r1.y, c2.y
(rpt5)nop
atomic.b.add.untyped.1d.u32.1.imm r1.x, r0.x, 0
end
