; A sample reads its second coordinate after four slots, of five.
add.f r0.y, r1.x, r1.y
(rpt3)nop
sam (f32)(x)r2.x, r0.x, s#0, t#0 ; error: alu-other
end ; warning: end-pending
