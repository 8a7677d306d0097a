; No lane gets past both branches, so only other lanes reach the second load.
br !p0.y, #else
ldp.u32 r1.x, p[r0.x], 1
br !p0.x, #join
br p0.x, #join
else:
(jp)ldp.u32 r1.x, p[r0.x], 1 ; warning: lane-overlap
join:
(sy)(jp)end
