; Every word starts as 12, and the data is -6 (0xfffffffa). The last word receives what add returned.
; expect buf0: 6 18 0xfffffffa 12 0xfffffffa 8 0xfffffffe 0xfffffff6 0xfffffffa 0xfffffffa 12
@buf 11 12, 12, 12, 12, 12, 12, 12, 12, 12, 12
@const(c0.x) 0, 1, 2, 3
@const(c1.x) 4, 5, 6, 7
@const(c2.x) 8, 9, 10, 0
(rpt3)mov.u32u32 r0.x, (r)c0.x
(rpt3)mov.u32u32 r1.x, (r)c1.x
(rpt2)mov.u32u32 r2.x, (r)c2.x
mov.s32s32 r3.y, -6
mov.u32u32 r3.z, 12
(rpt5)nop
atomic.b.add.untyped.1d.u32.1.imm r3.x, r0.x, 0
(sy)stib.b.untyped.1d.u32.1.imm r3.x, r2.z, 0
(ss)nop
atomic.b.sub.untyped.1d.u32.1.imm r3.x, r0.y, 0
(sy)atomic.b.min.untyped.1d.s32.1.imm r3.x, r0.z, 0
(sy)atomic.b.min.untyped.1d.u32.1.imm r3.x, r0.w, 0
(sy)atomic.b.max.untyped.1d.u32.1.imm r3.x, r1.x, 0
(sy)atomic.b.and.untyped.1d.u32.1.imm r3.x, r1.y, 0
(sy)atomic.b.or.untyped.1d.u32.1.imm r3.x, r1.z, 0
(sy)atomic.b.xor.untyped.1d.u32.1.imm r3.x, r1.w, 0
(sy)atomic.b.xchg.untyped.1d.u32.1.imm r3.x, r2.x, 0
(sy)atomic.b.cmpxchg.untyped.1d.u32.1.imm r3.x, r2.y, 0
end
