; c4.x is the fifth vec4 const.
; state: consts 4
mov.u32u32 r0.x, c4.x ; error: const-length
end
