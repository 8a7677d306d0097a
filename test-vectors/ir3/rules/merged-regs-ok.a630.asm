; The half registers have a file of their own, which is large enough.
; state: registers 1
; state: half-registers 1
mov.u16u16 hr0.y, 0
end
