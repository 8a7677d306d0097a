; Poison passes through arithmetic, a spill and a half of a register, but not through the side that sel drops.
; expect buf0: poison poison 5 poison
@buf 4
mov.u32u32 r0.x, 0
mov.u32u32 r0.y, 5
mov.u16u16 hr3.z, 1
add.u r2.x, r9.x, 1
(rpt5)nop
stp.u32 p[r0.x], r2.x, 1
ldp.u32 r1.x, p[r0.x], 1
mov.u32u32 r1.y, c9.x
sel.b32 r1.z, r9.x, r0.x, r0.y
(sy)(rpt5)nop
stib.b.untyped.1d.u32.4.imm r1.x, r0.x, 0 ; run-warning: poison-output
end
