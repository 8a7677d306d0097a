; swz writes its second destination in its second slot.
swz.u32u32 r1.x, r1.y, r1.y, r1.x
(rpt1)nop
add.u r2.x, r1.y, 1 ; error: alu-alu
end
