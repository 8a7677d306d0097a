; The wave runs the else-side after the then-side.
br p0.x, #else
mov.u32u32 r48.x, c0.x
jump #join
else:
(jp)add.u r1.x, r48.x, r0.y ; error: shared-write
join:
(ss)(jp)nop
end
