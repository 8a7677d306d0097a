; A kill comes before (ei).
kill p0.x
bary.f (ei)r1.x, 0, r0.x ; error: ei-kill
end
