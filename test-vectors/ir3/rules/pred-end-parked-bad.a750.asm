; The nops are at the jump's target, but the wave goes on at the else-side first.
@localsize 4, 1, 1
@invocationid(r0.x)
cmps.u.lt p0.x, r0.x, 2
(rpt5)nop
br !p0.x, #other
predt
mov.u32u32 r1.x, 1
prede
jump #join
other:
(jp)mov.u32u32 r1.x, 2 ; warning: pred-end-parked ; run-warning: pred-end-parked
join:
(jp)(rpt5)nop
end
