; The SFU reads after five slots, of six.
add.f r1.x, r0.x, r0.y
(rpt4)nop
rcp r2.x, r1.x ; error: alu-other
end ; warning: end-pending
