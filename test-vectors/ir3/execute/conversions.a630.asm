; 0xffffffff lies between the floats 2^32 - 256 and 2^32. 0x3f801800 is 1 + 3/4 of an f16's last place.
; expect to_float: 0x4f7fffff 0x4f800000 -1.0 -2.0
; expect to_integer: 0xfffffffe 0xfffffffd 0xfffffffe 0
; expect to_half: 0x3c00 0x3c01 0x3c01 0x00ff
; expect from_half: 0x80fe 0xffff80fe 0xfffffffe
@const(c0.x) 0xffffffff, -2.75, 0x3f801800, 0x80fe
@const(c1.x) -2.0, 0, 0, 0
@out(r1.x) to_float (wrmask=0xf)
@out(r2.x) to_integer (wrmask=0xf)
@out(hr0.x) to_half (wrmask=0xf)
@out(r3.x) from_half (wrmask=0x7)
cov.u32f32 r1.x, c0.x
cov.u32f32 (even)r1.y, c0.x
cov.s32f32 r1.z, c0.x
cov.f16f32 r1.w, hc1.x
cov.f32s32 r2.x, c0.y
cov.f32s32 (even)r2.y, c0.y
cov.f32s32 (pos_infinity)r2.z, c0.y
cov.f32u32 r2.w, c0.y
cov.f32f16 hr0.x, c0.z
cov.f32f16 (even)hr0.y, c0.z
cov.f32f16 (pos_infinity)hr0.z, c0.z
cov.u32u8 hr0.w, c0.x
cov.u16u32 r3.x, hc0.w
cov.s16s32 r3.y, hc0.w
cov.u8s32 r3.z, hc0.w
end
