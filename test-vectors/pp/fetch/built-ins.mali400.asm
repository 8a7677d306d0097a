.color1 $1
.frag_coord 0.5 7.5 0.25 2, 1.5 7.5 0.25 2, 0.5 6.5 0.25 2, 1.5 6.5 0.25 2
.point_coord 0.125 0.75 0 0
.back_facing
load.v $0 gl_FragCoord
load.v $1.xy gl_PointCoord
load.v $1.zw gl_FrontFacing, stop
; expect color: 0.5 7.5 0.25 2, 1.5 7.5 0.25 2, 0.5 6.5 0.25 2
; expect color1: 0.125 0.75 0 0
