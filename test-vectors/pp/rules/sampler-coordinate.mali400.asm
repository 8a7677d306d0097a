texld 0, mov.v0 $0 ^texture, sync, stop ; error: sampler-coordinate
