; Nothing frees the varyings after a prefetch.
@tex(r1.x) src=0, bindless=0, samp=0, tex=0, wrmask=0x3, opc=sam
(sy)add.f r2.x, r1.y, r0.x ; error: prefetch-ei
end
