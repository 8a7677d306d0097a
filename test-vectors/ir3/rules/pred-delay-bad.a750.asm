; predt reads p0.x after four slots, of five.
cmps.f.lt p0.x, r0.x, r0.y
(rpt3)nop
predt ; error: pred-delay
prede
(rpt5)nop
end
