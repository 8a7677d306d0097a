; The mended twin of: the alias is instruction 15, and its sample 16.
nop
nop
nop
nop
nop
nop
nop
nop
nop
nop
nop
nop
nop
nop
nop
nop
alias.tex.f32.0 r40.x, r1.x
sam (f32)(x)r2.x, r40.x, s#0, t#0
end ; warning: end-pending
