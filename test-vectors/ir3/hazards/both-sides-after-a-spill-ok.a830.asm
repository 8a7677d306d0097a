; The condition comes from the slot beside it, which holds a const.
; stage: fragment
@in(r0.x) ij (wrmask=0x3)
@out(r1.x) out
bary.f (ei)r0.z, 0, r0.x
mov.u32u32 r0.w, c0.x
mov.u32u32 r2.x, 0
(rpt5)nop
stp.u32 p[r2.x], r0.z, 1
stp.u32 p[r2.x+4], r0.w, 1
ldp.u32 r2.y, p[r2.x+4], 1
(sy)cmps.u.eq p0.x, r2.y, 0
(rpt5)nop
br p0.x, #else
mov.u32u32 r48.x, c0.y
jump #join
else:
(jp)mov.u32u32 r48.x, r0.z
join:
(ss)(jp)mov.u32u32 r1.x, r48.x
end
