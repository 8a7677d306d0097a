; The faces are +x, -x, +y, -y, +z, -z. The second colour looks the other way, from a register.
.color1 $1
.texture 0 1 1 1 0 0 0, 2 0 0 0, 3 0 0 0, 4 0 0 0, 5 0 0 0, 6 0 0 0
.varying 0 2 1 -1 0, 0 3 1 0, 1 1 4 0, -0.5 0.25 0.25 0
load.v ^discard.xyz cube(0), texld.cube 0, mov.v0 $0 ^texture, sync
load.v $2 0
load.v ^discard.xyz cube(-$2), texld.cube 0, mov.v0 $1 ^texture, sync, stop
; expect color: 1 0 0 0, 3 0 0 0, 5 0 0 0, 2 0 0 0
; expect color1: 2 0 0 0, 4 0 0 0, 6 0 0 0, 1 0 0 0
