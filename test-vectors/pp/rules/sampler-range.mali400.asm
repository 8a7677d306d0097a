.samplers 1
load.v ^discard.xy 0.xy, texld 1, mov.v0 $0 ^texture, sync, stop ; error: sampler-range
