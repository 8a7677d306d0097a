; The two slots that do on a7xx are too few.
mov.u32u32 r0.x, 1
(rpt1)nop
add.u r0.y, r0.x, 1 ; error: alu-alu
end
