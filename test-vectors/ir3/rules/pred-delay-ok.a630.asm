; The mended twin of: kill reads its predicate after five slots, of six.
cmps.f.lt p0.x, r0.x, r0.y
(rpt5)nop
kill p0.x
end
