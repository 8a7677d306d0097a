; The mended twin of: (ei) does not wait for ldlv.
ldlv.u32 r1.x, l[0], 1
(ss)bary.f (ei)r63.x, 0, r0.x
end
