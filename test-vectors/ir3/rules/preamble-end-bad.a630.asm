; The preamble ends while stc may be unfinished.
shps #main
getone #main
stc.u32 c[8], r0.x, 1
(sy)shpe ; error: preamble-end
main:
(jp)nop
end
