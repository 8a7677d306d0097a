; The mended twin of: a quad operation runs after (eq).
quad_shuffle.horiz (u32)(x)r1.x, r0.x
(eq)nop
end ; warning: end-pending
