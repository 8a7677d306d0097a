; (ss) does not wait for a sample.
sam (f32)(x)r2.x, r0.x, s#0, t#0
(ss)add.f r3.x, r2.x, r0.y ; error: raw-sy
end
