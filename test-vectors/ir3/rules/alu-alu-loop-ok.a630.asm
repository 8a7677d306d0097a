; The mended twin of: the write is at the bottom of a loop and the read at its top.
top:
add.f r2.x, r1.x, r0.x
(nop3) mul.f r1.x, r0.x, r0.x
br p0.x, #top
end
