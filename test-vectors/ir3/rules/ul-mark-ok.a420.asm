; The mended twin of: the last relative access is not marked.
(ul)mov.u32u32 r1.x, c<a0.x + 4>
end
