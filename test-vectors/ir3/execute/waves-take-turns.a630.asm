; The first wave spins until the second has stored, which it would never do if waves ran to their end.
; expect buf0: 1
@localsize 129, 1, 1
@buf 1
@invocationid(r0.x)
cmps.u.eq p0.x, r0.x, 128
mov.u32u32 r1.x, 0
mov.u32u32 r1.y, 1
(rpt5)nop
br p0.x, #store
spin:
ldib.b.untyped.1d.u32.1.imm r2.x, r1.x, 0
(sy)cmps.u.eq p0.y, r2.x, 0
(rpt5)nop
br p0.y, #spin
jump #done
store:
stib.b.untyped.1d.u32.1.imm r1.y, r1.x, 0
done:
end
