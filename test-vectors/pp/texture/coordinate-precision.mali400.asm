; 0.4999 names the first texel straight from a varying. In a register it is 0.5, and names the second.
.color1 $1
.texture 0 2 1 1 1 1 1, 2 2 2 2
.varying 0 0.4999 0.5 0 0
load.v $2.xy 0.xy, texld 0, mov.v0 $0 ^texture, sync
load.v ^discard.xy $2, texld 0, mov.v0 $1 ^texture, sync, stop
; expect color: 1 1 1 1
; expect color1: 2 2 2 2
