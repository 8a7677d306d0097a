; The mended twin of: nothing frees the varyings after a prefetch.
@tex(r1.x) src=0, bindless=0, samp=0, tex=0, wrmask=0x3, opc=sam
bary.f (ei)r63.x, 0, r0.x
(sy)add.f r2.x, r1.y, r0.x
end
