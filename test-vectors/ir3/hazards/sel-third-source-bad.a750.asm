; sel reads its third source one cycle after an ALU wrote it; only mad may read that source late.
(nop1) xor.b r1.x, r0.x, r0.y
sel.b32 r1.y, r0.z, r0.w, r1.x ; error: alu-alu
end
