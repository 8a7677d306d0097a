; stage: fragment
; Only the helper, lane 3, takes the branch's near side. The wave still passes prede after (eq) has ended that lane.
; expect out: 7 7 7
@localsize 3, 1, 1
@in(r0.x) pixel (wrmask=0x3)
@out(r1.x) out
(nop3) mul.f r2.x, r0.x, r0.y
cmps.f.eq p0.x, r2.x, (1.0)
(rpt5)nop
br !p0.x, #join
predt
(eq)nop
prede
join:
(jp)mov.u32u32 r1.x, 7
end
