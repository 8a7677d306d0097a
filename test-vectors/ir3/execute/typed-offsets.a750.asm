; Mesa reaches the bytes of an SSBO with typed accesses, whose immediate offset counts texels.
; expect buf0: 5 6 7 6
@buf 4 5, 6, 7, 8
mov.u32u32 r1.x, 0
(rpt4)nop
ldib.b.typed.1d.u16.1.imm hr0.x, r1.x+1, 0
(sy)stib.b.typed.1d.u16.4.imm hr0.x, r1.x+3, 0
end
