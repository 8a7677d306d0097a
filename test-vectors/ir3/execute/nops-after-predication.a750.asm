; A run counts the nops too. A jump that reaches its target excuses none.
mov.u32u32 r0.x, 1
(rpt2)nop
cmps.u.lt p0.x, r0.x, 2
(rpt5)nop
predt
mov.u32u32 r1.x, 1
predf
mov.u32u32 r1.x, 2 ; error: pred-second ; run-error: pred-second
prede
jump #next
next:
mov.u32u32 r1.y, 2 ; error: pred-end ; run-error: pred-end
end
