; This GPU does not have the rule. Elsewhere: stsc is not repeated.
stsc.u32 c[0], 0, 4
end
