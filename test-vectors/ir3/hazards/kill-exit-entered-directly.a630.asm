; Lanes that jump past the kill are alive at its branch, so the code behind that is checked.
br p0.y, #exit
kill p0.x
exit:
(jp)br p0.x, #far
end
far:
(jp)rcp r0.x, r1.x
add.f r0.y, r0.x, r0.x ; error: raw-ss
end
