; The mended twin of: no number of nops replaces the (ss) after the scalar ALU.
add.u r48.x, r49.x, 1
(rpt5)nop
(ss)add.u r1.x, r48.x, r0.x
end
