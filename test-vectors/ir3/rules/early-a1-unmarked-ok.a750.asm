; The mended twin of: mova1 lacks .u in an early preamble.
@earlypreamble
shps #main
getone #main
mova1.u a1.x, 16
(sy)(ss)shpe
main:
(jp)nop
end
