; Each value starts as 0x1ffffffff, and meets 0x200000001. The last receives what add returned.
; Their offsets count words.
; expect buf0: 0 4 0xffffffff 1 1 2 0xffffffff 1 0xfffffffe 3 0xffffffff 1
@buf 12 (c2.x) -1, 1, -1, 1, -1, 1, -1, 1, -1, 1
@const(c0.x) 0, 2, 4, 6
@const(c1.x) 1, 2, -1, 1
(rpt3)mov.u32u32 r0.x, (r)c0.x
(rpt3)mov.u32u32 r1.z, (r)c1.x
add.u r3.x, c2.x, 32
mov.u32u32 r3.y, c2.y
mov.u32u32 r3.z, 10
(rpt5)nop
atomic.b.add.untyped.1d.u64.1.imm r1.x, r0.x, 0
(sy)stib.b.untyped.1d.u32.2.imm r1.x, r3.z, 0
(ss)nop
atomic.b.min.untyped.1d.u64.1.imm r1.x, r0.y, 0
(sy)atomic.b.cmpxchg.untyped.1d.u64.1.imm r1.x, r0.z, 0
(sy)atomic.g.xor.untyped.1d.u64.1.g r1.x, r3.x, r1.z
(sy)mov.u32u32 r2.y, 7
(rpt5)nop
atomic.b.cmpxchg.untyped.1d.u64.1.imm r1.x, r0.w, 0
(sy)end
