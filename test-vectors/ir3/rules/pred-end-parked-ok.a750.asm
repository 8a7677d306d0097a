; The mended twin of: the nops are at the jump's target, but the wave goes on at the else-side first.
cmps.u.lt p0.x, r0.x, 2
(rpt5)nop
br !p0.x, #other
predt
mov.u32u32 r1.x, 1
prede
(rpt4)nop
jump #join
other:
(jp)mov.u32u32 r1.x, 2
join:
(jp)nop
end
