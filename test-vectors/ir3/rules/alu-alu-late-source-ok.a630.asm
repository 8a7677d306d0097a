; The mended twin of: even the late source of a mad needs one slot.
(nop1) add.f r1.x, r0.x, r0.y
mad.f32 r2.x, r0.x, r0.y, r1.x
end
