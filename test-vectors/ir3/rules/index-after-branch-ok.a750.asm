; The mended twin of: the scalar ALU reads a0.x before a branch, and a mova with no (ss) follows it.
mov.u32u32 r48.y, 0
mov.s16s16 hr1.x, 1
mov.u32u32 r2.x, 1
(rpt2)nop
cmps.s.eq p0.x, r2.x, 0
(rpt2)nop
mova a0.x, hr1.x
(rpt5)nop
(ul)mul.f r48.x, r48.y, c<a0.x + 4>
br p0.x, #out
(ss)mova a0.x, hr1.x
out:
(ss)nop
end
