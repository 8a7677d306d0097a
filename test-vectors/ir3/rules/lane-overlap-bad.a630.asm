; The two sides write one register, on different lanes.
predt
sam (f32)(x)r2.x, r0.x, s#0, t#0
predf
mov.u32u32 r2.x, 0 ; warning: lane-overlap
prede
end ; warning: end-pending
