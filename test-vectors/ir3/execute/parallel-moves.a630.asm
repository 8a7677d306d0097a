; expect swapped: 2 1 3 4
; expect gathered: 4 3 1 2
; expect scattered: 2 1 3 4
@out(r0.x) swapped (wrmask=0xf)
@out(r1.x) gathered (wrmask=0xf)
@out(r2.x) scattered (wrmask=0xf)
mov.u32u32 r0.x, 1
mov.u32u32 r0.y, 2
mov.u32u32 r0.z, 3
mov.u32u32 r0.w, 4
(rpt2)nop
swz.u32u32 r0.x, r0.y, r0.y, r0.x
(rpt2)nop
gat.u32u32 r1.x, r0.w, r0.z, r0.y, r0.x
(rpt2)nop
sct.u32u32 r2.w, r2.z, r2.y, r2.x, r1.x
end
