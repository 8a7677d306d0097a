; This GPU does not have the rule. Elsewhere: five nops follow prede, of six.
predt
add.u r1.x, r0.x, 1
prede
(rpt4)nop
add.u r1.y, r0.x, 2
end
