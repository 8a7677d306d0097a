; Each thread doubles as often as its varying says. The branch sees the count that its own instruction wrote.
.varying 0 1 0 0 0, 4 0 0 0, 2 0 0 0, 3 0 0 0
load.v $1.x 0.x, mov.v0 $0 ^const0.x, const0 1
again: mul.v0 $0 $0 ^const0.x, add.s1 $1.x $1.x ^const0.y, branch.gt $1.x ^const0.z again, const0 2 -1 0
stop
; expect color: 2 2 2 2, 16 16 16 16, 4 4 4 4, 8 8 8 8
