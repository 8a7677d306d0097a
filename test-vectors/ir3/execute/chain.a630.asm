; chmask does nothing to the lanes, and chsh ends them.
; stage: vertex
; expect header: 7
@out(r0.x) header
mov.u32u32 r0.x, 7
chmask
chsh
