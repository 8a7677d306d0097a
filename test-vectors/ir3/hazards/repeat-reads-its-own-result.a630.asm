; Nothing shows which value the later repeats read on a6xx.
(rpt2)mul.f r0.x, (r)r1.x, r0.x ; error: alu-alu
end
