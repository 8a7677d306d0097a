; The depth has a register, but is not enabled.
; stage: fragment
; state: drops r1.x
mov.u32u32 r1.x, 0
end ; error: output-enable
