; The mended twin of: nothing frees the varyings.
bary.f (ei)r1.x, 0, r0.x
end
