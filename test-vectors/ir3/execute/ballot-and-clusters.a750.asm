; Lanes 1 and 7 branch away. The ballot lacks them; brcst.active gives lanes 2 and 3 the value of lane 0,
; and lane 6 that of lane 5. getlast then lets only lane 6 of the first eight through.
; expect buf0: 0x17d 99 0  0 0 0  0x17d 0 0  0x17d 0 0  0x17d 99 0  0x17d 99 0  0x17d 5 1  0 0 0  0x17d 99 1
@localsize 9, 1, 1
@buf 27
@invocationid(r0.x)
cmps.u.eq p0.x, r0.x, 1
cmps.u.eq p0.y, r0.x, 7
mul.u24 r2.x, r0.x, 3
mov.u32u32 r1.y, 99
mov.u32u32 r1.z, 0
(rpt4)nop
brao p0.x, p0.y, #done
movmsk.w64 r48.x
brcst.active.w4 (u32)(x)r1.y, r0.x
(sy)(ss)mov.u32u32 r1.x, r48.x
getlast.w8 #store
mov.u32u32 r1.z, 1
store:
(jp)(rpt4)nop
stib.b.untyped.1d.u32.3.imm r1.x, r2.x, 0
done:
(jp)end
