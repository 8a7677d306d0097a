.texture 2 1 1 1 2 3 4
.texture 3 1 1 5 6 7 8
.varying 0 0 0 0 0, 1 0 0 0, 0 0 0 0, 0 0 0 0
load.v $1 0
load.v ^discard.xy 0.xy, texld.l 2+$1.x $1.y, mov.v0 $0.xy ^texture, sync
load.v ^discard.xy 0.xy, texld.b 2+$1.x $1.y, mov.v0 $0.zw ^texture, sync, stop
; expect color: 1 2 3 4, 5 6 7 8
