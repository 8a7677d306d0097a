; Each word starts as 12, and meets a 10. The last expects the 12, and so swaps.
; expect buf0: 2 10 10 12 8 14 6 10
@buf 8
mov.u32u32 r0.x, 0
mov.u32u32 r0.y, 10
mov.u32u32 r0.z, 12
mov.u32u32 r0.w, 4
mov.u32u32 r1.x, 0
(rpt5)nop
stlw.u32 l[r1.x], r0.z, 1
atomic.sub.untyped.1d.u32.1.l r2.x, l[r1.x], r0.y
(ss)nop
mov.u32u32 r1.x, 4
(rpt5)nop
stlw.u32 l[r1.x], r0.z, 1
atomic.xchg.untyped.1d.u32.1.l r2.x, l[r1.x], r0.y
(ss)nop
mov.u32u32 r1.x, 8
(rpt5)nop
stlw.u32 l[r1.x], r0.z, 1
atomic.min.untyped.1d.u32.1.l r2.x, l[r1.x], r0.y
(ss)nop
mov.u32u32 r1.x, 12
(rpt5)nop
stlw.u32 l[r1.x], r0.z, 1
atomic.max.untyped.1d.u32.1.l r2.x, l[r1.x], r0.y
(ss)nop
mov.u32u32 r1.x, 16
(rpt5)nop
stlw.u32 l[r1.x], r0.z, 1
atomic.and.untyped.1d.u32.1.l r2.x, l[r1.x], r0.y
(ss)nop
mov.u32u32 r1.x, 20
(rpt5)nop
stlw.u32 l[r1.x], r0.z, 1
atomic.or.untyped.1d.u32.1.l r2.x, l[r1.x], r0.y
(ss)nop
mov.u32u32 r1.x, 24
(rpt5)nop
stlw.u32 l[r1.x], r0.z, 1
atomic.xor.untyped.1d.u32.1.l r2.x, l[r1.x], r0.y
(ss)nop
mov.u32u32 r1.x, 28
(rpt5)nop
stlw.u32 l[r1.x], r0.z, 1
atomic.cmpxchg.untyped.1d.u32.1.l r2.x, l[r1.x], r0.y
(ss)nop
ldlw.u32 r3.x, l[r0.x], 4
ldlw.u32 r4.x, l[r0.x+16], 4
(ss)nop
stib.b.untyped.1d.u32.4.imm r3.x, r0.x, 0
stib.b.untyped.1d.u32.4.imm r4.x, r0.w, 0
end
