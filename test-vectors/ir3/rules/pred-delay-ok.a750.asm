; The mended twin of: predt reads p0.x after four slots, of five.
cmps.f.lt p0.x, r0.x, r0.y
(rpt4)nop
predt
prede
(rpt5)nop
end
