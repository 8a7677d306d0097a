; Beyond the end of a buffer, a load gives zero and a store is dropped.
; expect buf1: 6 7 0 22  6 7 3
@buf 3 5, 6, 7
@buf 7
@ubo 8 10, 11, 12, 13, 20, 21, 22, 23
mov.u32u32 r0.x, 0
mov.u32u32 r0.y, 1
(rpt4)nop
ldib.b.untyped.1d.u32.3.imm r1.x, r0.y, 0
ldc.offset2.1.imm r1.w, r0.y, 0
isam.v.base0 (u32)(xy)r2.x, r0.x+1, s#0, t#0
resinfo.b.untyped.1d.u32.1.imm r2.z, 0
(sy)(ss)nop
stib.b.untyped.1d.u32.4.imm r1.x, r0.x, 1
stib.b.untyped.1d.u32.4.imm r2.x, r0.x+4, 1 ; run-warning: binding-range
end
