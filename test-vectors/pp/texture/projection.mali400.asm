; x is 3: a quarter after the division by z, three quarters after that by w.
.color1 $1
.texture 0 2 1 1 1 1 1, 2 2 2 2
.varying 0 3 1 12 4
load.perspective.z.v ^discard.xy 0, texld 0, mov.v0 $0 ^texture, sync
load.v $2 0
load.perspective.w.v ^discard.xy $2, texld 0, mov.v0 $1 ^texture, sync, stop
; expect color: 1 1 1 1
; expect color1: 2 2 2 2
