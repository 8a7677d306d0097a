; Both waves take the branch, so the run needs no (jp).
; expect buf0: 0
@localsize 128, 1, 1
@invocationid(r0.x)
@buf 1
cmps.u.lt p0.x, r0.x, 128
mov.u32u32 r1.x, 1
mov.u32u32 r1.y, 0
(rpt5)nop
br p0.x, #join
stib.b.untyped.1d.u32.1.imm r1.x, r1.y, 0
join:
nop ; warning: jp-pair
end
