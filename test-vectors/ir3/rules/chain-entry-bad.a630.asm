; A geometry shader starts with no wait.
; stage: geometry
add.u r1.x, r0.x, 1 ; warning: chain-entry
end
