; stage: fragment
; The first sam reads through the table, and r0.x keeps its value. The second finds the table empty.
; expect aliased: 3.0 9.0
; expect direct: 0 0
; expect rt1: 9.0 0xff
@const(c0.x) 9.0, 0, 0, 0
@in(r0.x) pixel (wrmask=0x3)
@out(r1.x) aliased (wrmask=0x3)
@out(r2.x) direct (wrmask=0x3)
shps #main
getone #main
alias.rt.f32.0 rt1.x, c0.x
alias.rt.b32.0 rt1.y, (0xff)
(sy)(ss)shpe
main:
(jp)alias.tex.f32.1 r0.x, (3.0)
alias.tex.f32.0 r0.y, c0.x
sam (f32)(xy)r1.x, r0.x, s#0, t#0
sam (f32)(xy)r2.x, r0.x, s#0, t#0
(sy)end
