; In an early preamble a1.x needs (ss), and no distance.
@earlypreamble
shps #main
getone #main
mova1.u a1.x, 16
(rpt5)nop
stc.u32 c[a1.x], r48.x, 1 ; error: early-a1
(sy)(ss)shpe
main:
(jp)nop
end
