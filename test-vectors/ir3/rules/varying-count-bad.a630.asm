; The state passes only the first two varyings.
; stage: fragment
; state: varyings 0x3
bary.f (ei)r1.x, 2, r0.x ; error: varying-count
end
