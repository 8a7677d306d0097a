; t#1 is the second texture.
; state: textures 1
; state: samplers 1
sam (f32)(x)r2.x, r0.x, s#0, t#1 ; error: texture-count
(sy)(ss)nop
end
