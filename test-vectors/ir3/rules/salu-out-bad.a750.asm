; No number of nops replaces the (ss) after the scalar ALU.
add.u r48.x, r49.x, 1
(rpt5)nop
add.u r1.x, r48.x, r0.x ; error: salu-out
end
