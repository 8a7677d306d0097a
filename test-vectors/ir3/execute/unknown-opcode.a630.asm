; expect fault: execution of `mgen.b`
mgen.b r0.x, r0.y, r0.z
end
