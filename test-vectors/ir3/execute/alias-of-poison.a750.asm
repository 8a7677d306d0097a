; stage: fragment
; A colour that is aliased to a const which nothing wrote is poison.
; expect rt0: poison
shps #main
getone #main
alias.rt.f32.0 rt0.x, c0.x ; run-warning: poison-output
(sy)(ss)shpe
main:
(jp)nop
end
