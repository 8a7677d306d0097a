; expect roots: 0.25 0.5 2.0 2.0
; expect others: 16.0 0 1.0 0x7f800000
; expect halves: 0x3800 0x4000 0x4c00
@const(c0.x) 4.0, 0.0, 0.0, 0.0
@out(r1.x) roots (wrmask=0xf)
@out(r2.x) others (wrmask=0xf)
@out(hr0.x) halves (wrmask=0x7)
rcp r1.x, c0.x
rsq r1.y, c0.x
sqrt r1.z, c0.x
log2 r1.w, c0.x
exp2 r2.x, c0.x
sin r2.y, c0.y
cos r2.z, c0.y
rcp r2.w, c0.y
hrsq hr0.x, hc0.x
hlog2 hr0.y, hc0.x
hexp2 hr0.z, hc0.x
(ss)end
