; The mended twin of: (ss) does not wait for a sample.
sam (f32)(x)r2.x, r0.x, s#0, t#0
(sy)add.f r3.x, r2.x, r0.y
end
