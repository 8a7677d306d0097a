.stack 1
mov.v0 $0 ^const0, store.t -1 $0, const0 1
store.t -2 $0 ; error: stack-range ; run-error: stack-range
store.t 0 $0, stop ; error: stack-range ; run-error: stack-range
