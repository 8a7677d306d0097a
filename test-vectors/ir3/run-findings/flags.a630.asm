@buf 1
@invocationid(r0.x)
rcp r1.x, r0.x
add.f r2.x, r1.x, r1.x ; error: raw-ss ; run-error: raw-ss
(ss)rcp r1.y, r0.x
mov.u32u32 r1.y, 0 ; error: waw-async ; run-error: waw-async
(ss)rcp r1.z, r0.y
(sy)mov.u32u32 r0.y, 0 ; error: war-ss ; run-error: war-ss
(ss)nop
ldib.b.untyped.1d.u32.1.imm r1.w, r0.z, 0
mov.u32u32 r0.z, 0 ; error: war-either ; run-error: war-either
(sy)mov.u32u32 r48.x, r0.x
(rpt5)nop
mov.u32u32 r3.x, r48.x ; error: shared-write ; run-error: shared-write
end
