mov.v0 $0 ^const0, branch.gt ^const0.x ^const0.y end, const0 1, target_length 2 ; error: target-length
branch end, target_length 4 ; warning: target-length
end: mov.v0 $0 $0, stop
