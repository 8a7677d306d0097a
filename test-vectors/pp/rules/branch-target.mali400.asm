mov.v0 $0 ^const0, branch.gt ^const0.x ^const0.y 1, const0 1 ; error: branch-target
stop
