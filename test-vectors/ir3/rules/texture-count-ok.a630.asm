; The state grants the second texture.
; state: textures 2
; state: samplers 1
sam (f32)(x)r2.x, r0.x, s#0, t#1
(sy)(ss)nop
end
