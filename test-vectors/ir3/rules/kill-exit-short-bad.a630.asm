; The branch after the kill does not lead past the loop.
kill p0.x ; error: kill-exit
br p0.x, #top
top:
(jp)nop
br p0.y, #top
out:
(jp)nop
end
