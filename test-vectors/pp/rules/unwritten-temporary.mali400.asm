; The load comes before the store in the pipeline, so it cannot see the value that its instruction spills.
load.t -1, mov.v0 $1 ^const0, add.v1 $0 ^uniform $1, store.t -1 $1, const0 1, stop ; error: unwritten-temporary ; run-error: unwritten-temporary
; expect color: poison
