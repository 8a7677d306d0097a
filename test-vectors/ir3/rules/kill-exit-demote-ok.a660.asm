; A demoted lane stays in the loop as a helper, and leaves it as the others do.
; a kill may be a demote
top:
kill p0.x
br p0.y, #top
(jp)nop
end
