; A compute shader ends without the lock.
; stage: compute
end ; warning: cs-lock
