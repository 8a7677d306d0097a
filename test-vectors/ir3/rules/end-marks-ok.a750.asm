; The mended twin of: a sample follows (eogm).
sam (f32)(x)r2.x, r0.x, s#0, t#0
(eogm)nop
end ; warning: end-pending
