; The bytes of r0.x are 1, 2, 3 and 255 (or -1); those of r0.y are 4, 5, 6 and 128 (or -128).
; expect pairs: 114 0xfffffff6
; expect quads: 32772 4 260 0xffffffff
@const(c0.x) 0xff030201, 0x80060504, 100, 0xffffff00
@out(r1.x) pairs (wrmask=0x3)
@out(r2.x) quads (wrmask=0xf)
(rpt3)mov.u32u32 r0.x, (r)c0.x
(rpt2)nop
dp2acc.unsigned.low r1.x, r0.x, r0.y, r0.z
dp2acc.mixed.high r1.y, r0.x, r0.y, r0.z
dp4acc.unsigned.low r2.x, r0.x, r0.y, r0.z
dp4acc.mixed.low r2.y, r0.x, r0.y, r0.z
dp4acc.mixed.high r2.z, r0.x, r0.y, r0.z
dp4acc.unsigned.low (sat)r2.w, r0.x, r0.y, r0.w
end
