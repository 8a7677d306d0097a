; The stand-in texture is 64 x 32 x 16, with 8 layers and 7 levels.
; expect size: 16 8 4 8
; expect others: 64 0 7 1
@out(r1.x) size (wrmask=0xf)
@out(r2.x) others (wrmask=0xf)
mov.u32u32 r0.x, 2
(rpt5)nop
getsize (u32)(xyzw)r1.x, r0.x, t#0
getbuf (u32)(x)r2.x, t#0
rgetpos (f32)(y)r2.x, r0.x
getinfo (u32)(z)r2.x, t#0
rgetinfo (u32)(w)r2.x
(sy)end
