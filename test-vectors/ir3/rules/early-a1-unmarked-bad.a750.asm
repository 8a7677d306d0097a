; mova1 lacks .u in an early preamble.
@earlypreamble
shps #main
getone #main
mova1 a1.x, 16 ; error: early-a1
(sy)(ss)shpe
main:
(jp)nop
end
