; The mended twin of: a per-lane integer is narrowed into a shared half.
; expect out: 0x2345
@out(r1.x) out
mov.u32u32 r0.x, 0x12345
(rpt2)nop
mov.u32u32 r49.x, r0.x
(ss)cov.u32u16 hr48.x, r49.x
(ss)cov.u16u32 r1.x, hr48.x
end
