; Only (ss) shows that the SFU has read its source.
rcp r1.x, r0.x
(sy)mov.u32u32 r0.x, 0 ; error: war-ss
end
