; r0.z is written on one path, so it holds a variable that may be undefined, and not the input that is withheld.
; stage: fragment
; state: withholds r0.z
br p0.x, #join
mov.u32u32 r0.z, 1
join:
(jp)(rpt2)nop
add.f r1.x, r0.z, r0.z
end
