; a0.x is rewritten while a queued scalar-ALU move may still need it as an index.
mov.s16s16 hr0.x, 1
mov.s16s16 hr0.y, 2
(rpt2)nop
mova a0.x, hr0.x
(rpt5)nop
(ul)mov.u32u32 r48.x, c<a0.x + 4>
mova a0.x, hr0.y ; error: salu-war
(rpt5)nop
(ul)mov.u32u32 r1.x, c<a0.x + 4>
(sy)(ss)nop
end
