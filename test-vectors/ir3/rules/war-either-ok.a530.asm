; The mended twin of: a coordinate is overwritten with no wait.
sam (f32)(x)r2.x, r0.x, s#0, t#0
(sy)mov.u32u32 r0.y, 0
end
