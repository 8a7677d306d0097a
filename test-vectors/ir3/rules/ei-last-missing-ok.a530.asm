; This GPU does not have the rule. Elsewhere: nothing frees the varyings.
bary.f r1.x, 0, r0.x
end
