mov.v0 $1 ^const0, const0 4 4 4 4
rcp.s2 $1.x $1.x, store.t -1 $1 ; warning: store-after-combiner ; run-warning: store-after-combiner
store.t -1 $1
load.t -1, mov.v0 $0 ^uniform, stop
; expect color: 0.25 4 4 4
