.texture 0 2 2 1 0 0 1, 0 1 0 1, 0 0 1 1, 1 1 1 0.5
.varying 0 0.25 0.25 0 0, 0.75 0.25 0 0, 0.25 0.75 0 0, 0.75 0.75 0 0
load.v ^discard.xy 0.xy, texld 0, mov.v0 $0 ^texture, sync, stop
; expect color: 1 0 0 1, 0 1 0 1, 0 0 1 1, 1 1 1 0.5
