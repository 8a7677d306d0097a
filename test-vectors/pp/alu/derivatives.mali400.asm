; As lima writes them: dFdx(a, -a) and dFdy(-a, a). Each row and each column has its own difference.
.varying 0 1 0 0 0, 3 0 0 0, 8 0 0 0, 20 0 0 0
load.v $1.x 0.x, dFdx.v1 $0.x $1.x -$1.x, dFdy.s1 $0.y -$1.x $1.x, sync
dFdy.v1 $0.z -$1.x $1.x, dFdx.s1 $0.w $1.x -$1.x, sync, stop
; expect color: 2 7 7 2, 2 17 17 2, 12 7 7 12, 12 17 17 12
