; One slot lies between write and read, of two.
(nop1) add.f r1.x, r0.x, r0.y
mul.f r2.x, r1.x, r1.x ; error: alu-alu
end
