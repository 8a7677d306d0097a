; Each read is one slot short.
mov.u32u32 r0.x, 1
(rpt1)nop
add.u r1.x, r0.x, 1 ; error: alu-alu ; run-error: alu-alu
mov.u32u32 r0.y, 1
mad.u24 r1.y, c0.x, r0.x, r0.y ; error: alu-alu ; run-error: alu-alu
mov.u32u32 r0.z, 1
(rpt4)nop
rcp r1.z, r0.z ; error: alu-other ; run-error: alu-other
mov.u32u32 r0.w, 1
(rpt4)nop
mov.u16u16 hr8.x, hr1.z ; error: alu-width ; run-error: alu-width
mova a0.x, 0
(rpt4)nop
(ul)mov.u32u32 r2.x, c<a0.x + 1> ; error: addr-delay ; run-error: addr-delay
cmps.u.eq p0.x, r0.x, 0
(rpt4)nop
br p0.x, #done ; error: pred-delay ; run-error: pred-delay
done:
end ; warning: end-pending
