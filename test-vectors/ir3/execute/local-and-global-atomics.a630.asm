; Lanes take their turns in order: lane n sees the sum of the ids below it. Only lane 0 finds a zero to swap.
; expect buf0: 0 0 1 3
; expect buf1: 9
@localsize 4, 1, 1
@buf 4
@buf 1 (c0.x)
@invocationid(r0.x)
(rpt1)mov.u32u32 r2.x, (r)c0.x
add.u r2.z, r0.x, 9
mov.u32u32 r2.w, 0
(rpt5)nop
stl.u32 l[r0.y], r0.y, 1
atomic.add.untyped.1d.u32.1.l r1.x, l[r0.y], r0.x
atomic.g.cmpxchg.untyped.1d.u32.1.g r1.y, r2.x, r2.z
(ss)nop
stib.b.untyped.1d.u32.1.imm r1.x, r0.x, 0
end
