.early_z
mov.v0 $0 ^const0, branch.gt ^const0.x ^const0.y drop, const0 1
stop
drop: discard, stop ; error: early-z
