; (sy) does not wait for the SFU.
rsq r1.x, r0.x
(sy)add.f r2.x, r1.x, r0.y ; error: raw-ss
end
