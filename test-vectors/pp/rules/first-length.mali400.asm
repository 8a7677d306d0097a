.first_length 3
mov.v0 $0 ^const0, const0 1, stop ; error: first-length
