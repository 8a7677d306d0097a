; An unused component of a sample is overwritten.
sam (f32)(xy)r2.x, r0.x, s#0, t#0
mov.u32u32 r2.y, 0 ; error: waw-async
end
