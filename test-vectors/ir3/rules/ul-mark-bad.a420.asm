; The last relative access is not marked.
mov.u32u32 r1.x, c<a0.x + 4> ; warning: ul-mark
end
