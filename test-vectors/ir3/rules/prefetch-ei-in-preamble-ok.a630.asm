; The mended twin of: the dummy fetch is in the preamble.
@tex(r1.x) src=0, bindless=0, samp=0, tex=0, wrmask=0x3, opc=sam
shps #main
getone #main
(sy)(ss)shpe
main:
(jp)nop
bary.f (ei)r63.x, 0, r0.x
end ; warning: end-pending
