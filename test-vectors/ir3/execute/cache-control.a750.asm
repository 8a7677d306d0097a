; Caches and sleep are not modelled: each of these takes its slot, and does nothing else.
; expect kept: 7
; expect cycles: 15
@out(r0.x) kept
mov.u32u32 r0.x, 7
sleep.s
sleep.l
icinv
dccln.shr
dccln.all
dcinv.shr
dcinv.all
dcflu.shr
dcflu.all
tcinv
(sy)(ss)ccinv
(sy)(ss)lock
unlock
end
