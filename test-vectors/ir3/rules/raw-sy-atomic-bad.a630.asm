; The result of atomic.b replaces the first component of its data.
atomic.b.add.untyped.1d.u32.1.imm r1.x, r0.x, 0
add.u r3.x, r1.x, 1 ; error: raw-sy
end
