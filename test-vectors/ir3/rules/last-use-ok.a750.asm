; The mended twin of: a register is read after (last).
add.f r1.x, r0.x, r0.y
add.f r1.y, (last)r0.x, r0.y
end
