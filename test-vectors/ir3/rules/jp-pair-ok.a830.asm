; The mended twin of: the two waves of a pair part at a branch, and nothing joins them.
; expect buf0: 1
@localsize 128, 1, 1
@invocationid(r0.x)
@buf 1
cmps.u.lt p0.x, r0.x, 64
mov.u32u32 r1.x, 1
mov.u32u32 r1.y, 0
(rpt5)nop
br p0.x, #join
stib.b.untyped.1d.u32.1.imm r1.x, r1.y, 0
join:
(jp)nop
end
