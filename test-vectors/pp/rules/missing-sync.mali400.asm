load.v ^discard.xy 0.xy, texld 0, mov.v0 $0 ^texture ; error: missing-sync
dFdx.v1 $0 $0 -$0, stop ; error: missing-sync
