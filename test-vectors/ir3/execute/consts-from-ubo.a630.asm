; The UBO's second vec4 goes to c2, which is slot 8.
; expect loaded: 20 23
@ubo 8 10, 11, 12, 13, 20, 21, 22, 23
@out(r0.x) loaded (wrmask=0x3)
shps #main
getone #main
mova1 a1.x, 8
(rpt5)nop
ldc.1.k.imm c[a1.x], 1, 0
(sy)(ss)shpe
main:
(jp)mov.u32u32 r0.x, c2.x
mov.u32u32 r0.y, c2.w
end
