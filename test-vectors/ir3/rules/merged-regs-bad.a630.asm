; The half registers have a file of their own, which is empty.
; state: registers 1
; state: half-registers 0
mov.u16u16 hr0.y, 0 ; error: merged-regs
end
