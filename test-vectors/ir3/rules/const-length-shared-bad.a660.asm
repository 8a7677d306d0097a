; Push constants lie beyond the length, and excuse no other const.
; state: consts 4
; state: shared consts
mov.u32u32 r0.x, c4.x ; error: const-length
mov.u32u32 r0.y, c504.x
end
