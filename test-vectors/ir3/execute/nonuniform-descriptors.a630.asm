; expect buf2: 10 20
@localsize 2, 1, 1
@buf 1 10
@buf 1 20
@buf 2
@invocationid(r0.x)
ldib.b.untyped.1d.u32.1.nonuniform r1.x, r0.y, r0.x
(sy)stib.b.untyped.1d.u32.1.imm r1.x, r0.x, 2
end
