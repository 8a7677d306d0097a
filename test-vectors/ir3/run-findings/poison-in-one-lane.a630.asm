; Only the lane that skips the write is poison.
; expect out: 1 poison
@localsize 2, 1, 1
@invocationid(r0.x)
@out(r1.x) out
and.b p0.x, r0.x, 1
(rpt5)nop
br p0.x, #done
mov.u32u32 r1.x, 1
done:
(jp)end ; run-warning: poison-output
