; The repeat ends at r1.w.
; state: registers 2
(rpt1)mov.u32u32 r1.z, 0
end
