; This GPU does not have the rule. Elsewhere: (jp) stands on end.
br p0.x, #join
nop
join:
(jp)end
