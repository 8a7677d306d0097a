; Each branch that is not taken adds its own bit. p0.x holds in lanes 1 and 3, p0.y in lanes 2 and 3.
; expect buf0: 27 10 10 8
@localsize 4, 1, 1
@buf 4
@invocationid(r0.x)
and.b p0.x, r0.x, 1
and.b p0.y, r0.x, 2
mov.u32u32 r1.x, 0
(rpt5)nop
brao p0.x, p0.y, #and
(nop3) add.u r1.x, r1.x, 1
and:
(jp)braa p0.x, p0.y, #any
(nop3) add.u r1.x, r1.x, 2
any:
(jp)bany p0.x, #all
(nop3) add.u r1.x, r1.x, 4
all:
ball p0.x, #one
(nop3) add.u r1.x, r1.x, 8
one:
getone #done
(nop3) add.u r1.x, r1.x, 16
done:
(jp)(rpt2)nop
stib.b.untyped.1d.u32.1.imm r1.x, r0.x, 0
end
