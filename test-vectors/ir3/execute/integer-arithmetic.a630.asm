; expect sums: 4 10 0xffffffff 0
; expect more: 0x80000001 2 0x80000000 3
; expect extremes: 7 0xfffffffd 0xfffffffd 7
; expect compared: 0 1 1 0
@const(c0.x) 0xfffffffd, 7, 0x80000000, 0
@out(r1.x) sums (wrmask=0xf)
@out(r2.x) more (wrmask=0xf)
@out(r3.x) extremes (wrmask=0xf)
@out(r4.x) compared (wrmask=0xf)
(rpt2)mov.u32u32 r0.x, (r)c0.x
(rpt2)nop
add.u r1.x, r0.x, r0.y
sub.s r1.y, r0.y, r0.x
add.u (sat)r1.z, r0.x, r0.y
sub.u (sat)r1.w, r0.y, r0.x
add.u (ei)r2.x, r0.x, 5         ; half of 2^32 + 2
add.s (ei)r2.y, r0.x, r0.y
sub.s (sat)r2.z, r0.z, 1
absneg.s r2.w, (abs)r0.x
min.u r3.x, r0.x, r0.y
min.s r3.y, r0.x, r0.y
max.u r3.z, r0.x, r0.y
max.s r3.w, r0.x, r0.y
cmps.u.lt r4.x, r0.x, r0.y
cmps.s.lt r4.y, r0.x, r0.y
cmps.s.le r4.z, r0.x, -3
cmps.u.gt r4.w, r0.y, 7
end
