cmps.u.eq p0.x, r1.x, 0
(rpt5)nop
br p0.x, #done ; run-warning: poison-control
nop
done:
end
