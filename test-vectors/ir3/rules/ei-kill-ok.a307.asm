; The mended twin of: a kill comes before (ei).
bary.f (ei)r1.x, 0, r0.x
kill p0.x
end
