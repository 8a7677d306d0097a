; The upper word of an address is read too early.
mov.u32u32 r0.y, c0.y
(rpt4)nop
ldg.u32 r2.x, g[r0.x], 1 ; error: alu-other
end ; warning: end-pending
