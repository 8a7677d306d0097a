.uniform 0 1 2 3 4
load.u 0, mov.v0 $0 ^uniform
mov.v0 $0.x ^uniform ; error: pipeline-source ; run-error: pipeline-source
add.v1 $0.y ^v0 $0 ; error: pipeline-source ; run-error: pipeline-source
; The varying unit comes before the load.
load.v $0.z ^uniform, load.u 0, stop ; error: pipeline-source ; run-error: pipeline-source
; expect color: poison poison poison 4
