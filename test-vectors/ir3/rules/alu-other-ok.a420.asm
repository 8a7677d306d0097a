; The mended twin of: the SFU reads after five slots, of six.
add.f r1.x, r0.x, r0.y
(rpt5)nop
rcp r2.x, r1.x
end ; warning: end-pending
