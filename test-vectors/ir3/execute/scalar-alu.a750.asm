; The scalar ALU forwards its own results at once, and a shared register takes the first lane's value.
; expect buf0: 12 13 14
@localsize 3, 1, 1
@buf 3
@const(c0.x) 5, 0, 0, 0
@invocationid(r0.x)
add.u r1.y, r0.x, 1
(rpt1)nop
mov.u32u32 r48.x, r1.y
(ss)add.u r48.y, r48.x, c0.x
shl.b r48.y, r48.y, 1
cmps.u.eq up0.x, r48.y, 12
(ss)br !p0.x, #done
add.u r1.x, r48.y, r0.x
(rpt4)nop
stib.b.untyped.1d.u32.1.imm r1.x, r0.x, 0
done:
end
