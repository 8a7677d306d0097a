; The instruction after a fence does not wait with (sy)(ss).
(nop3) cmps.u.lt p0.x, 3, r0.x
(rpt2)nop
predt
fence.g.l.r.w
prede ; warning: barrier-next
add.u r1.y, r0.y, 1
end
