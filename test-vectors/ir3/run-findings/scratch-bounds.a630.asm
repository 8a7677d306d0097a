@pvtmem 8
mov.u32u32 r0.x, 8
(rpt5)nop
stp.u32 p[r0.x], r0.x, 1 ; run-warning: scratch-bounds
end
