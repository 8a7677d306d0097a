; The state grants the fifth vec4 const.
; state: consts 8
mov.u32u32 r0.x, c4.x
end
