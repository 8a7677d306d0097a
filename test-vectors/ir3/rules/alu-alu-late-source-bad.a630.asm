; Even the late source of a mad needs one slot.
add.f r1.x, r0.x, r0.y
mad.f32 r2.x, r0.x, r0.y, r1.x ; error: alu-alu
end
