; One entry holds the parked lanes.
@branchstack 1
br p0.x, #join
nop
join:
(jp)nop
end
