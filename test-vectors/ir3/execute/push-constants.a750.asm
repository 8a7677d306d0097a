; stsc copies as many words as its last operand says, and leaves the const after them alone.
; expect buf0: 30 40 7
@buf 3
@push 10, 20, 30, 40, 50, 60
@const(c1.x) 0, 0, 7, 0
shps #main
getone #main
stsc.u32 c[4], 2, 2
(sy)(ss)shpe
main:
(jp)(rpt2)mov.u32u32 r1.x, (r)c1.x
mov.u32u32 r0.x, 0
(rpt4)nop
stib.b.untyped.1d.u32.3.imm r1.x, r0.x, 0
end
