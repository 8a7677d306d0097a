mov.v0 $6 ^const0, const0 1 ; error: reserved-register
mov.v0 $0 $11, stop ; error: reserved-register
