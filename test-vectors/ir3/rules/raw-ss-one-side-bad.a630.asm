; A flag on one side of a branch does not cover the other.
ldl.u32 r1.x, l[r0.x], 2
br p0.x, #join
(ss)nop
join:
(jp)add.u r2.x, r1.y, 1 ; error: raw-ss
end
