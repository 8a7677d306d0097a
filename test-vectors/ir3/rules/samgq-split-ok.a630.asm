; The mended twin of: samgq is whole in a vertex shader.
; stage: vertex
samgp0 (f32)(x)r4.x, r0.x, s#0, t#0
samgp1 (f32)(x)r4.x, r0.x, s#0, t#0
(sy)samgp2 (f32)(x)r4.x, r0.x, s#0, t#0
(sy)samgp3 (f32)(x)r4.x, r0.x, s#0, t#0
end ; warning: end-pending
