; predf reads p0.x in every lane, those that have just written it included.
@localsize 2, 1, 1
@invocationid(r0.x)
cmps.u.eq p0.x, r0.x, 0
(rpt5)nop
predt
cmps.u.eq p0.x, r0.x, 0
(rpt2)nop
predf ; error: pred-delay ; run-error: pred-delay
prede
end
