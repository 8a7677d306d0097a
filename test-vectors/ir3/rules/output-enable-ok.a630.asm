; The state takes every output that it names.
; stage: fragment
mov.u32u32 r1.x, 0
end
