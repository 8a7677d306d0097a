; The state grants the third vec4 register.
; state: registers 3
mov.u32u32 r2.x, 0
end
