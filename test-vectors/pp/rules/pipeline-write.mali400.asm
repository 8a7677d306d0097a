mov.v0 $14 ^const0, mov.v1 $0 ^const0, const0 1, stop ; error: pipeline-write
