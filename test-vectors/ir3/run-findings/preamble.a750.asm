@ubo 4
@earlypreamble
shps #main
getone #main
mov.u32u32 r48.x, 1
(ss)nop
stc.u32 c[0], r48.x, 1
mov.u32u32 r48.y, c0.x ; error: const-ss ; run-error: const-ss
(ss)mova1.u a1.x, 16
ldc.1.k.imm c[a1.x], 0, 0 ; error: early-a1 ; run-error: early-a1
(ss)mov.u32u32 r48.z, c4.y ; error: const-sy ; run-error: const-sy
(sy)(ss)nop
stc.u32 c[1], r48.x, 1
shpe ; error: preamble-end ; run-error: preamble-end
main:
(jp)end
