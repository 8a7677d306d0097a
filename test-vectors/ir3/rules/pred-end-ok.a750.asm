; The mended twin of: five nops follow prede, of six.
predt
add.u r1.x, r0.x, 1
prede
(rpt5)nop
add.u r1.y, r0.x, 2
end
