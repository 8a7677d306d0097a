; Each word starts as 12, and meets a 10.
; expect buf0: 22 2 10 10 12 8 14 6
@buf 8 (c0.x) 12, 12, 12, 12, 12, 12, 12, 12
mov.u32u32 r0.x, c0.x
mov.u32u32 r1.y, c0.y
mov.u32u32 r0.z, 10
nop
add.u r1.x, r0.x, 0
(rpt5)nop
atomic.g.add.untyped.1d.u32.1.g r2.x, r1.x, r0.z
(sy)nop
add.u r1.x, r0.x, 4
(rpt5)nop
atomic.g.sub.untyped.1d.u32.1.g r2.x, r1.x, r0.z
(sy)nop
add.u r1.x, r0.x, 8
(rpt5)nop
atomic.g.xchg.untyped.1d.u32.1.g r2.x, r1.x, r0.z
(sy)nop
add.u r1.x, r0.x, 12
(rpt5)nop
atomic.g.min.untyped.1d.u32.1.g r2.x, r1.x, r0.z
(sy)nop
add.u r1.x, r0.x, 16
(rpt5)nop
atomic.g.max.untyped.1d.u32.1.g r2.x, r1.x, r0.z
(sy)nop
add.u r1.x, r0.x, 20
(rpt5)nop
atomic.g.and.untyped.1d.u32.1.g r2.x, r1.x, r0.z
(sy)nop
add.u r1.x, r0.x, 24
(rpt5)nop
atomic.g.or.untyped.1d.u32.1.g r2.x, r1.x, r0.z
(sy)nop
add.u r1.x, r0.x, 28
(rpt5)nop
atomic.g.xor.untyped.1d.u32.1.g r2.x, r1.x, r0.z
(sy)nop
end
