; The dummy fetch is in the preamble.
@tex(r1.x) src=0, bindless=0, samp=0, tex=0, wrmask=0x3, opc=sam
shps #main
getone #main
bary.f (ei)r63.x, 0, r0.x ; error: prefetch-ei
(sy)(ss)shpe
main:
(jp)nop
end ; warning: end-pending
