; stale-reads
; The second add comes too early, and sees the 1 that the 10 has not yet replaced.
; expect out: 2 11
@out(r1.x) out (wrmask=0x3)
mov.u32u32 r0.x, 1
(rpt2)nop
mov.u32u32 r0.x, 10
(nop3) add.u r1.x, r0.x, 1 ; error: alu-alu ; run-error: alu-alu
add.u r1.y, r0.x, 1
end
