; The weights have a register, but are not enabled.
; stage: fragment
; state: withholds r0.x
bary.f (ei)r1.x, 0, r0.x ; error: input-enable
end
