; kill reads its predicate after five slots, of six.
cmps.f.lt p0.x, r0.x, r0.y
(rpt4)nop
kill p0.x ; error: pred-delay
end
