; Without stale reads the value is right, and the hazard is reported all the same.
; expect buf0: 7 7
@buf 2 7
mov.u32u32 r0.x, 0
mov.u32u32 r0.y, 1
(rpt5)nop
ldib.b.untyped.1d.u32.1.imm r1.x, r0.x, 0
stib.b.untyped.1d.u32.1.imm r1.x, r0.y, 0 ; error: raw-sy ; run-error: raw-sy
end
