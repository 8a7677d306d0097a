; hr2.y is the upper half of r1.x.
add.f hr2.y, hr8.x, hr8.y
(rpt4)nop
mul.f r2.x, r1.x, r1.x ; error: alu-width
end
