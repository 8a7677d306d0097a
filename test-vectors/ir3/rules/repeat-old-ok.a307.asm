; No repeat writes what the others read.
(rpt2)mul.f r0.x, (r)r1.x, r2.x
end
