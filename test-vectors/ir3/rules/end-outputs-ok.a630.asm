; The mended twin of: an output is in flight at end. A result that is no output may be.
@out(r2.x) out0
sam (f32)(x)r2.x, r0.x, s#0, t#0
rcp r3.x, r1.x
(sy)end
