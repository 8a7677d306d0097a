; lima emits neither, and no source gives their precision.
fb_color $0
fb_depth $1, stop
; expect fault: fb_color
