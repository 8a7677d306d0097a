; A flag does not cover the result of its own instruction.
(sy)sam (f32)(x)r2.x, r0.x, s#0, t#0
add.f r3.x, r2.x, r0.y ; error: raw-sy
end
