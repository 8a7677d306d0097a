; A shared register from a lane is read with no (ss).
mov.u32u32 r48.x, r0.x
(rpt5)nop
add.u r1.x, r48.x, r0.y ; error: shared-write
end
