; A sample follows (eogm).
(eogm)nop
sam (f32)(x)r2.x, r0.x, s#0, t#0 ; warning: end-marks
end ; warning: end-pending
