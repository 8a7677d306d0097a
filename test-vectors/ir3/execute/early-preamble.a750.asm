; The preamble has registers of its own, so the wave still finds its workgroup id in r48.x.
; expect buf1: 3 4 0
@buf 4 (c0.x) 1, 2, 3, 4
@buf 3
@wgid(r48.x)
@earlypreamble
shps #main
getone #main
(rpt1)mov.u32u32 r48.x, (r)c0.x
(ss)nop
ldg.k.u32 c[4], g[r48.x], 1
(sy)(ss)shpe
main:
(jp)(rpt1)mov.u32u32 r1.x, (r)c1.z
mov.u32u32 r1.z, r48.x
mov.u32u32 r0.x, 0
(rpt4)nop
stib.b.untyped.1d.u32.3.imm r1.x, r0.x, 1
end
