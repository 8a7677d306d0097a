load.v $0 normalize(^const0), const0 1 2 3 4, stop
; expect fault: normalize
