sel.v1 $0 ^const0 -^const0, const0 1, stop ; error: select-condition ; run-error: select-condition
