; The later repeats read the value that r0.x had before the first.
(rpt2)mul.f r0.x, (r)r1.x, r0.x ; warning: repeat-old
end
