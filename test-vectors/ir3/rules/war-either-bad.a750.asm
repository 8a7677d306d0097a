; A coordinate is overwritten with no wait.
sam (f32)(x)r2.x, r0.x, s#0, t#0
mov.u32u32 r0.y, 0 ; error: war-either
end ; warning: end-pending
