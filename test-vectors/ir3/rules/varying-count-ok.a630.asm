; The state passes the third varying too.
; stage: fragment
; state: varyings 0x7
bary.f (ei)r1.x, 2, r0.x
end
