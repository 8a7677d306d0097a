; A quad operation runs after (eq).
(eq)nop
quad_shuffle.horiz (u32)(x)r1.x, r0.x ; error: eq-early
end ; warning: end-pending
