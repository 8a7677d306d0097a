mov.v0 $0 ^const0, branch.gt ^const0.x ^const0.y last, const0 1
stop
last: mov.v0 $0 -$0 ; error: runs-off-end
