; The mended twin of: a sample reads its second coordinate after four slots, of five.
add.f r0.y, r1.x, r1.y
(rpt4)nop
sam (f32)(x)r2.x, r0.x, s#0, t#0
end ; warning: end-pending
