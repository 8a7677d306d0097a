; an @out may be undefined
@out(r0.x) out0
add.f r1.x, (last)r0.x, r0.y
end ; warning: last-output
