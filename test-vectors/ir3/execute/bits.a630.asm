; expect logic: 0x0c 0xfc 0xf0 0xffffffc3
; expect shifts: 0x78 0x08000000 0xf8000000 0x30
; expect counts: 0x3c000000 26 0xffffffff 1
; expect combined: 0x0c 0xc0 0xcf 0xfc
; expect chosen: 0x3c 0xcc 0x0d
@const(c0.x) 0x3c, 0xcc, 0x80000000, 0
@out(r1.x) logic (wrmask=0xf)
@out(r2.x) shifts (wrmask=0xf)
@out(r3.x) counts (wrmask=0xf)
@out(r4.x) combined (wrmask=0xf)
@out(r5.x) chosen (wrmask=0x7)
(rpt3)mov.u32u32 r0.x, (r)c0.x
(rpt2)nop
and.b r1.x, r0.x, r0.y
or.b r1.y, r0.x, r0.y
xor.b r1.z, r0.x, r0.y
not.b r1.w, r0.x
shl.b r2.x, r0.x, 33            ; the count wraps at 32
shr.b r2.y, r0.z, 4
ashr.b r2.z, r0.z, 4
and.b r2.w, r0.x, (neg)r0.y     ; (neg) inverts bits here
bfrev.b r3.x, r0.x
clz.b r3.y, r0.x
clz.b r3.z, r0.w
clz.s r3.w, r0.z
shrm r4.x, 2, r0.x, r0.y
shlm r4.y, 2, r0.x, r0.y
shrg r4.z, 2, r0.x, r0.y
shlg r4.w, 2, r0.x, r0.y
sel.b32 r5.x, r0.x, r0.z, r0.y  ; the condition is in the middle
sel.b32 r5.y, r0.x, r0.w, r0.y
andg r5.z, r0.x, r0.y, 1
end
