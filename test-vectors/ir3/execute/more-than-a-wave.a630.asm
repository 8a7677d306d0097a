; A listing with outputs runs as one wave, and must not drop the invocations beyond it.
; expect fault: more invocations than one wave has
@localsize 200, 1, 1
@out(r0.x) out0
mov.u32u32 r0.x, 1
end
