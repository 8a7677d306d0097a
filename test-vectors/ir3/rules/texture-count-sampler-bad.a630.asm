; s#1 is the second sampler.
; state: textures 1
; state: samplers 1
sam (f32)(x)r2.x, r0.x, s#1, t#0 ; error: texture-count
(sy)(ss)nop
end
