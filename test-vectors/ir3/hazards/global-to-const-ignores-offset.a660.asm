; ldg.k writes at a1.x itself, so c2.x is not in flight and c0.x is.
mova1 a1.x, 0
(rpt5)nop
ldg.k.u32 c[a1.x+8], g[r0.x], 1
mov.u32u32 r1.x, c2.x
mov.u32u32 r1.y, c0.x ; error: const-sy
end
