; Push constants lie beyond the length.
; state: consts 4
; state: shared consts
mov.u32u32 r0.x, c3.w
mov.u32u32 r0.y, c504.x
end
