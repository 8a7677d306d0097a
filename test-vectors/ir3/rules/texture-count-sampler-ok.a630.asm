; The state grants the second sampler.
; state: textures 1
; state: samplers 2
sam (f32)(x)r2.x, r0.x, s#1, t#0
(sy)(ss)nop
end
