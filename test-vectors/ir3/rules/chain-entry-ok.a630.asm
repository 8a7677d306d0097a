; The mended twin of: a geometry shader starts with no wait.
; stage: geometry
(sy)(ss)add.u r1.x, r0.x, 1
end
