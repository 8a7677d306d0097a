again: branch again
; expect fault: still running
