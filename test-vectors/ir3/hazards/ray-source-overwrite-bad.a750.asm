; A source of ray_intersection is overwritten after (ss) alone, but only (sy) shows that it has been read.
ray_intersection r12.x, [r0.x], r3.x, r6.x, r9.x
(ss)mov.u32u32 r3.x, 0 ; error: war-ray
(sy)(ss)nop
end
