; The mended twin of: (sy) does not wait for the SFU.
rsq r1.x, r0.x
(ss)add.f r2.x, r1.x, r0.y
end
