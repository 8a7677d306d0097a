; An early preamble writes a per-lane register.
@earlypreamble
shps #main
getone #main
mov.u32u32 r0.x, c0.x ; error: early-regs
(sy)(ss)shpe
main:
(jp)nop
end
