; The mended twin of: a0.x is used after five slots, of six.
mova a0.x, hr0.x
(rpt5)nop
(ul)mov.u32u32 r1.x, c<a0.x + 4>
end
