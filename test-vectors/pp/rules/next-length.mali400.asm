mov.v0 $0 ^const0, const0 1, next_length 2 ; error: next-length
mov.v0 $0 $0, next_length 9 ; warning: next-length
mov.v0 $0 $0, stop
