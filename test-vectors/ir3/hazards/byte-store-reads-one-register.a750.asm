; Mesa's store of a byte says four components, and the three after the first belong to other values.
; expect buf0: 7
@buf 1
mov.u32u32 r1.x, 0
mov.u16u16 hr0.x, 7
(rpt4)nop
rcp r0.y, r1.x
stib.b.typed.1d.u16.4.imm hr0.x, r1.x, 0
(ss)end
