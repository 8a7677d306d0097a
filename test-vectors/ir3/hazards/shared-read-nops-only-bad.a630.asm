; A shared register is read after six nops but no (ss), and its write has no fixed latency.
mov.u32u32 r48.x, c0.x
(rpt5)nop
add.u r1.x, r48.x, r0.x ; error: shared-write
(sy)(ss)nop
end
