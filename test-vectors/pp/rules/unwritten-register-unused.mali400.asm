; Copying unwritten lanes is harmless, as spill code does it all the time.
mov.v0 $1.x ^const0, store.t -1 $1, const0 7
load.t -1, mov.v0 $2 ^uniform, mov.v1 $0 $2.x, stop
; expect color: 7 7 7 7
