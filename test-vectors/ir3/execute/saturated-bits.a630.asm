; (sat) on anything but a sum or a dot product clamps the result as a float of the sources' width.
; expect full: 0.5 1.0 0
; expect halves: 0x3800 0x3c00 0
@out(r1.x) full (wrmask=0x7)
@out(hr8.x) halves (wrmask=0x7)
@const(c0.x) 0.5, 3.0, -0.5, 0xffffffff
@const(c1.x) 0x3800, 0x4200, 0xb800, 0
mov.u32u32 r0.x, c0.w
(rpt5)nop
(rpt2)and.b (sat)r1.x, r0.x, (r)c0.x
(rpt2)and.b (sat)hr8.x, hr0.x, (r)hc1.x
end
