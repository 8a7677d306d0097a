; mova.r is checked as a write of a0.x, but nobody has recorded what it computes.
; expect fault: execution of `mova.r`
mova.r.u (sat)a0.x, hr48.x, 0, 1 ; bytes: 0x20130cf4008000c0
mova.r a0.x, 5000, 3, 511
(ul)mov.u32u32 r0.x, c<a0.x + 1> ; error: addr-delay
end
