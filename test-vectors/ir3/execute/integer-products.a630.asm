; 0x10003 x 0x20005 = 0x2000b000f, of which mull.u and two madsh.m16 keep the low word.
; expect narrow: 0x01fffffe 0xfffffffe 0x01fffffe 0xfffffffe
; expect product: 0x000b000f 15 0x00030008
@const(c0.x) 0x12ffffff, 2, 0x10003, 0x20005
@const(c1.x) 0, 0, 0, 0
@out(r1.x) narrow (wrmask=0xf)
@out(r2.x) product (wrmask=0x7)
(rpt3)mov.u32u32 r0.x, (r)c0.x
(rpt2)nop
mul.u24 r1.x, r0.x, r0.y
mul.s24 r1.y, r0.x, r0.y
mad.u24 r1.z, r0.x, r0.y, c1.x
mad.s24 r1.w, r0.x, r0.y, c1.x
sad.s32 r2.z, r0.z, r0.w, c1.x
(nop1) mull.u r2.y, r0.z, r0.w
(nop1) madsh.m16 r2.x, r0.z, r0.w, r2.y
madsh.m16 r2.x, r0.w, r0.z, r2.x
end
