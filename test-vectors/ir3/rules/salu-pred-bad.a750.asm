; A predicate from the scalar ALU needs (ss), and no distance.
cmps.u.lt up0.x, r48.x, 3
(rpt5)nop
kill p0.x ; error: salu-pred
end
