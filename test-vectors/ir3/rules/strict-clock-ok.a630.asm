; The mended twin of: one of the three slots is a sample, which Mesa does not count.
(nop3) add.f r1.x, r4.x, r4.y
sam (f32)(x)r2.x, r0.x, s#0, t#0
mul.f r3.x, r1.x, r1.x
end ; warning: end-pending
