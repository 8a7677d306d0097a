; stage: fragment
; The stand-in texture echoes the coordinates of each lane, then the texture's and the sampler's number.
; expect echo: 0 0 2 1  1.0 0 2 1
@localsize 2, 1, 1
@in(r0.x) pixel (wrmask=0x3)
@out(r1.x) echo (wrmask=0xf)
getlod (s32)(xyzw)r1.x, r0.x, s#1, t#2
(sy)end
