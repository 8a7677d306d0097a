mov.v0 $0 ^const0, const0 1, stop, length 4 ; error: length
