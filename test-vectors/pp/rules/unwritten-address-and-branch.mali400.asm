.uniform 0 1 2 3 4
load.u 0+$1.x, mov.v0 $0 ^uniform ; error: unwritten-register ; run-error: unwritten-register
branch.gt $2.x $0.x end ; error: unwritten-register ; run-error: unwritten-register
end: stop
