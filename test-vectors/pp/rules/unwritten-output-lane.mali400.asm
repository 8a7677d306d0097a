; GLSL lets a shader write only part of the colour.
mov.v0 $0.xyz ^const0, const0 1 2 3, stop ; warning: unwritten-output ; run-warning: unwritten-output
; expect color: 1 2 3 poison
