; The mended twin of: an early preamble writes a per-lane register.
@earlypreamble
shps #main
getone #main
mov.u32u32 r48.x, c0.x
(sy)(ss)shpe
main:
(jp)nop
end
