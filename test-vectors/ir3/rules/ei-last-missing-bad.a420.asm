; Nothing frees the varyings.
bary.f r1.x, 0, r0.x ; error: ei-last
end
