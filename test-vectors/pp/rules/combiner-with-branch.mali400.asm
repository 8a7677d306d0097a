mov.v0 $0 ^const0, rcp.s2 $0.x $0.x, branch end, const0 1 ; error: combiner-with-branch
end: stop
