; The mended twin of: only (ss) shows that the SFU has read its source.
rcp r1.x, r0.x
(ss)mov.u32u32 r0.x, 0
end
