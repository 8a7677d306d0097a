; Each lane stores xor 1, up 1 (lane 0 has no source), down 2, and the lane that movs names.
; expect buf0: 1 poison 2 3  0 0 3 3
@localsize 64, 1, 1
@buf 256
@invocationid(r0.x)
getfiberid.u32 r0.y
(ss)shl.b r2.x, r0.y, 2
movs.u32u32 r48.x, r0.y, 3
shfl.xor.u32 r1.x, r0.y, 1
shfl.up.u32 r1.y, r0.y, 1
shfl.down.u32 r1.z, r0.y, 2
(ss)mov.u32u32 r1.w, r48.x
(rpt4)nop
stib.b.untyped.1d.u32.4.imm r1.x, r2.x, 0 ; run-warning: poison-output
end
