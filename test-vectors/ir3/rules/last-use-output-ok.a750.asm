; The mended twin of: an output is given up with (last).
@out(r0.x) out0
add.f r1.x, r0.x, r0.y
end
