.varyings 1
load.v $0.xy 0.zw
load.v $0.zw 1.xy, stop ; warning: varying-range
