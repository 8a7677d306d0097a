; The mended twin of: the branch after the kill does not lead past the loop.
kill p0.x
br p0.x, #out
top:
(jp)nop
br p0.y, #top
out:
(jp)nop
end
