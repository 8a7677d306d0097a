; expect shifts: 0xfff8 0x7ffe 0xfffe 0x3fff
; expect counts: 14 0 14 0x7fff
; expect others: 0xfffc 0x7fff 11 0xbc00
@out(hr4.x) shifts (wrmask=0xf)
@out(hr5.x) counts (wrmask=0xf)
@out(hr6.x) others (wrmask=0xf)
mov.s16s16 hr0.x, -4
mov.u16u16 hr0.y, 0x7fff
mov.u16u16 hr0.z, 3
mov.u16u16 hr0.w, 0xbc00
(rpt2)nop
shl.b hr4.x, hr0.x, h(17)           ; the count wraps at 16
shr.b hr4.y, hr0.x, h(1)
ashr.b hr4.z, hr0.x, h(1)
bfrev.b hr4.w, hr0.x
cbits.b hr5.x, hr0.x
clz.b hr5.y, hr0.x
clz.s hr5.z, hr0.x
add.s (sat)hr5.w, hr0.y, h(1)
min.s hr6.x, hr0.x, hr0.z
sad.s16 hr6.y, hr0.y, hr0.x, (neg)hr0.x
mad.s16 hr6.z, hr0.x, hr0.x, hr0.x
sel.b16 hr6.w, hr0.w, hr0.z, hr0.x
(rpt2)nop
sub.u hr6.z, hr6.z, h(1)
end
