; The mended twin of: a coordinate is computed after (eq). The sample itself may follow it.
add.f r0.y, r1.x, r1.y
(eq)(rpt5)nop
sam (f32)(x)r2.x, r0.x, s#0, t#0
end ; warning: end-pending
