; An index that has left its array lands on a register that is being written. Only a use makes that a hazard.
@out(r3.x) chosen
mov.u32u32 r1.x, 5
mov.u32u32 r1.y, 1
mov.s16s16 hr8.y, 0
(rpt2)nop
sub.s hr8.x, hr8.y, 16
(rpt2)nop
mova a0.x, hr8.x
(rpt5)nop
mov.u32u32 r0.x, 9
(ul)mov.u32u32 r2.x, r<a0.x + 16> ; run-error: alu-alu
(rpt2)nop
sel.b32 r3.x, r2.x, r1.y, r1.x
end ; run-warning: poison-output
