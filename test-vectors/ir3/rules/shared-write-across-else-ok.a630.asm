; The mended twin of: the wave runs the else-side after the then-side.
br p0.x, #else
mov.u32u32 r48.x, c0.x
jump #join
else:
(ss)(jp)add.u r1.x, r48.x, r0.y
join:
(ss)(jp)nop
end
