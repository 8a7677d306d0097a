; This GPU does not have the rule. Elsewhere: a compute shader ends without the lock.
; stage: compute
end
