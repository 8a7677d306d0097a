; The mended twin of: the two slots that do on a7xx are too few.
mov.u32u32 r0.x, 1
(rpt2)nop
add.u r0.y, r0.x, 1
end
