; The mended twin of: a compute shader ends without the lock.
; stage: compute
(sy)(ss)(jp)lock
unlock
end
