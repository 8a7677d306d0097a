; The mended twin of: the preamble ends while stc may be unfinished.
shps #main
getone #main
stc.u32 c[8], r0.x, 1
(ss)shpe
main:
(jp)nop
end
