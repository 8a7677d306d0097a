; (ei) frees the varying storage while an ldlv may still be reading it, and the later (ss) comes too late.
ldlv.u32 r1.x, l[0], 1
bary.f (ei)r1.y, 1, r0.x ; error: ei-ldlv
(sy)(ss)nop
end
