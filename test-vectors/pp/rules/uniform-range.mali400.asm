.uniforms 2
load.u 1, mov.v0 $0 ^uniform
load.u 2, add.v1 $0 $0 ^uniform, stop ; error: uniform-range
