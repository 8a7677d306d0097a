.varying 0 1 0 0 0, -1 0 0 0, 2 0 0 0, -2 0 0 0
load.v $0 0, branch.lt $0.x ^const0.x drop, const0 0
stop
drop: discard, stop
; expect color: 1 0 0 0, 2 0 0 0
; expect kept: 1 0 1 0
