; The repeat runs on into r2.x.
; state: registers 2
(rpt2)mov.u32u32 r1.z, 0 ; error: footprint
end
