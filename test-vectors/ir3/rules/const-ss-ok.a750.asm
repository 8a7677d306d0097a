; The mended twin of: a relative read may hit the const that stc writes.
stc.u32 c[8], r48.x, 1
(ss)(ul)mov.u32u32 r1.x, c<a0.x + 40>
end
