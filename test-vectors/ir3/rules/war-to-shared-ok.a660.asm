; The mended twin of: the source of a move to a shared register is overwritten.
mov.u32u32 r48.x, r0.x
(ss)mov.u32u32 r0.x, 0
end
