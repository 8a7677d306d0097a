; The condition is the same in all lanes. The (jp) is for the other wave of the pair, which has its own shared registers.
; stage: fragment
@in(r0.x) ij (wrmask=0x3)
@out(r1.x) out
bary.f (ei)r0.z, 0, r0.x
mov.u32u32 r0.w, c0.x
(rpt2)nop
cmps.u.eq p0.x, r0.w, 0
(rpt5)nop
br p0.x, #else
mov.u32u32 r48.x, c0.y
jump #join
else:
(jp)mov.u32u32 r48.x, r0.z
join:
(ss)(jp)mov.u32u32 r1.x, r48.x
end
