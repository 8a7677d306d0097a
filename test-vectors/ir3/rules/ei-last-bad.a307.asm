; A varying is fetched after (ei).
bary.f (ei)r1.x, 0, r0.x
bary.f r1.y, 1, r0.x ; error: ei-last
end
