; Lane n leaves after n trips, and each side of the branch inside adds its own amount.
; expect buf0: 0 1 11 12 22
@localsize 5, 1, 1
@buf 5
@invocationid(r0.x)
(rpt1)mov.u32u32 r1.x, 0
(rpt2)nop
loop:
cmps.u.ge p0.x, r1.y, r0.x
and.b p0.y, r1.y, 1
(rpt5)nop
br p0.x, #done
br p0.y, #odd
add.u r1.x, r1.x, 1
jump #join
odd:
(jp)(rpt1)nop
add.u r1.x, r1.x, 10
join:
(jp)(nop3) add.u r1.y, r1.y, 1
jump #loop
done:
(jp)stib.b.untyped.1d.u32.1.imm r1.x, r0.x, 0
end
