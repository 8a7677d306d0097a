; The sample reads the source of the alias.
add.f r1.x, r0.x, r0.y
alias.tex.f32.0 r40.x, r1.x
sam (f32)(x)r2.x, r40.x, s#0, t#0 ; error: alu-other
end ; warning: end-pending
