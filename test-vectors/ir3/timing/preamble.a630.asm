; Both waves issue shps, and the first also the preamble: getone, the move, 6 nops and stc take 9 slots, or 18 cycles.
; stc issues in cycle 18 and takes 12, so shpe waits 10 from 20, and takes 2 itself. The main shader is 2 slots.
; expect cycles: 42
; expect counters: 4 cycles, 2 throughput-cycles, 30 preamble-cycles
@localsize 256, 1, 1
shps #main
getone #main
mov.u32u32 r0.x, 7
(rpt5)nop
stc.u32 c[4], r0.x, 1
(sy)(ss)shpe ; expect stall: 10 ss for line 10
main:
(jp)mov.u32u32 r0.x, c1.x
end
