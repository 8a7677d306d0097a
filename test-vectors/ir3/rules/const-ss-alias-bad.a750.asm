; alias.rt reads a const that stc may not have written.
shps #main
getone #main
stc.u32 c[0], r48.x, 1
alias.rt.b32.0 rt0.x, c0.x ; error: const-ss
(sy)(ss)shpe
main:
(jp)nop
end
