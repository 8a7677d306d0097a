.varying 0 1 2 3 4
.varying 1 5 6 7 8
load.v $0.x 1.z
load.v $0.yz 0.zw
load.v $0.w 1, stop
; A narrow load repeats across the lanes.
; expect color: 7 4 3 8
