; What is not enabled is not read.
; stage: fragment
; state: withholds r0.z
bary.f (ei)r1.x, 0, r0.x
end
