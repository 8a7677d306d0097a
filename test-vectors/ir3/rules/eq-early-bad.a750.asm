; A coordinate is computed after (eq). The sample itself may follow it.
(eq)nop
add.f r0.y, r1.x, r1.y ; error: eq-early
(rpt5)nop
sam (f32)(x)r2.x, r0.x, s#0, t#0 ; error: eq-early
end ; warning: end-pending
