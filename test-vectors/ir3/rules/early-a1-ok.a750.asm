; The mended twin of: in an early preamble a1.x needs (ss), and no distance.
@earlypreamble
shps #main
getone #main
mova1.u a1.x, 16
(ss)nop
stc.u32 c[a1.x], r48.x, 1
(sy)(ss)shpe
main:
(jp)nop
end
