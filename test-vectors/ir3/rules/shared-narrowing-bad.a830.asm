; A per-lane integer is narrowed into a shared half.
; expect out: 0xffff
@out(r1.x) out
mov.u32u32 r0.x, 0x12345
(rpt2)nop
cov.u32u16 hr48.x, r0.x ; error: shared-narrowing ; run-error: shared-narrowing
(ss)cov.u16u32 r1.x, hr48.x
end
