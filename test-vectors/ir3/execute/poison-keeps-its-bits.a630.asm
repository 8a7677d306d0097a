; r1.x depends on an unwritten register, but is 0 all the same. Read through a0.x it still is, so the branch is taken.
; expect out0: 1
@out(r2.x) out0
xor.b r1.x, r3.x, r3.x
mova a0.x, 0
mov.u32u32 r2.x, 1
(rpt5)nop
(ul)mov.u32u32 r1.y, r<a0.x + 4>
(rpt5)nop
cmps.u.eq p0.x, r1.y, 0
(rpt5)nop
br p0.x, #done ; run-warning: poison-control
mov.u32u32 r2.x, 2
done:
(jp)(rpt5)nop
end
