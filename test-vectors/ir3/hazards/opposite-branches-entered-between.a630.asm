; A lane that jumps to the second branch can get past it.
ldp.u32 r1.x, p[r0.x], 1
br !p0.y, #second
br !p0.x, #join
second:
(jp)br p0.x, #join
ldp.u32 r1.x, p[r0.x], 1 ; error: waw-async
join:
(sy)(jp)end
