; The mended twin of: a flag does not cover the result of its own instruction.
(sy)sam (f32)(x)r2.x, r0.x, s#0, t#0
(sy)add.f r3.x, r2.x, r0.y
end
