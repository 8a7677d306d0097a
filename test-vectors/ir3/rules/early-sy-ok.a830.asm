; The mended twin of: only the shpe of an early preamble waits for a load.
; expect out: 7
@earlypreamble
@ubo 4 7
@out(r0.x) out
shps #main
getone #main
ldc.u.offset0.1.imm r48.x, 0, 0
(sy)(ss)nop
stc.u32 c[0], r48.x, 1
ldc.u.offset0.1.imm r48.y, 0, 0
(sy)nop
(ss)shpe
main:
(jp)mov.u32u32 r0.x, c0.x
end
