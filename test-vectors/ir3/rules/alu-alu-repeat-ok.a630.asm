; The mended twin of: the last repeat writes r1.w, so the read has had only two slots.
(rpt3)add.f r1.x, (r)r0.x, r4.x
(rpt1)nop
mul.f r2.x, r1.z, r4.x
end
