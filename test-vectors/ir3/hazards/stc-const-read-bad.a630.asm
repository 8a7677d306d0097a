; A const register is read while the stc that fills it may be unfinished.
shps #l_main
getone #l_main
mov.u32u32 r0.x, 5
(rpt5)nop
stc.u32 c[8], r0.x, 1
mov.u32u32 r0.y, c2.x ; error: const-ss
(sy)(ss)shpe
l_main:
(jp)nop
end
