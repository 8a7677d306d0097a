; The mended twin of: a varying is fetched after (ei).
bary.f r1.x, 0, r0.x
bary.f (ei)r1.y, 1, r0.x
end
