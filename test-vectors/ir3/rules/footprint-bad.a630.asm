; r2.x is the third vec4 register.
; state: registers 2
mov.u32u32 r2.x, 0 ; error: footprint
end
