; The high half of r1.x is unwritten, and the conversion drops it.
; expect out0: 7
@out(r2.x) out0
mov.u16u16 hr2.x, 7
(rpt5)nop
cov.u32u16 hr8.x, r1.x
(rpt5)nop
cov.u16u32 r2.x, hr8.x
(rpt5)nop
end
