; Lanes are parked with no entry to hold them.
@branchstack 0
br p0.x, #join ; error: branch-stack
nop
join:
(jp)nop
end
