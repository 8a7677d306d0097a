; stale-reads
; expect buf0: 7 4
@buf 2 7
mov.u32u32 r0.x, 0
mov.u32u32 r0.y, 1
mov.u32u32 r1.x, 4
(rpt5)nop
ldib.b.untyped.1d.u32.1.imm r1.x, r0.x, 0
stib.b.untyped.1d.u32.1.imm r1.x, r0.y, 0 ; error: raw-sy ; run-error: raw-sy
end
