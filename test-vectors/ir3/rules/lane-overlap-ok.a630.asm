; The mended twin of: the two sides write one register, on different lanes.
predt
sam (f32)(x)r2.x, r0.x, s#0, t#0
predf
(sy)mov.u32u32 r2.x, 0
prede
end
