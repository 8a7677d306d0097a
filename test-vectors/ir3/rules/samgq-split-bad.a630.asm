; samgq is whole in a vertex shader.
; stage: vertex
samgq (f32)(x)r4.x, r0.x, s#0, t#0 ; error: samgq-split
end ; warning: end-pending
