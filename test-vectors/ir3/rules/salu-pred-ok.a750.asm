; The mended twin of: a predicate from the scalar ALU needs (ss), and no distance.
cmps.u.lt up0.x, r48.x, 3
(ss)kill p0.x
end
