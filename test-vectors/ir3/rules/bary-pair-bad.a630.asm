; A repeated bary.f finds its second coordinate one slot short.
(nop2) mul.f r0.y, r4.x, r4.y
(rpt1)bary.f r1.x, (r)0, r0.x ; warning: bary-pair
end
