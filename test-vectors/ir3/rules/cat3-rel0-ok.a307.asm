; The mended twin of: the third source is a relative const at offset 0.
(ul)mad.f32 r1.x, r0.x, r0.y, c<a0.x + 4>
end
