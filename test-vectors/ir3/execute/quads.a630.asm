; expect out: 1 2 3 2  0 3 2 2  3 0 1 2  2 1 0 2
@localsize 4, 1, 1
@invocationid(r0.x)
@out(r1.x) out (wrmask=0xf)
mov.u32u32 r0.y, 2
(rpt5)nop
quad_shuffle.horiz (u32)(x)r1.x, r0.x
quad_shuffle.vert (u32)(x)r1.y, r0.x
quad_shuffle.diag (u32)(x)r1.z, r0.x
quad_shuffle.brcst (u32)(x)r1.w, r0.x, r0.y
(sy)end
