; The mended twin of: only (sy) shows that the last component of a ray has been read.
ray_intersection r12.x, [r0.x], r3.x, r6.x, r9.x
(sy)mov.u32u32 r7.w, 0
end
