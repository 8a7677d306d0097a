; (ei) does not wait for ldlv.
ldlv.u32 r1.x, l[0], 1
bary.f (ei)r63.x, 0, r0.x ; error: ei-ldlv
end
