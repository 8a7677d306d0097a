; The source of a move to a shared register is overwritten.
mov.u32u32 r48.x, r0.x
mov.u32u32 r0.x, 0 ; warning: war-to-shared
end
