; The mended twin of: a killed lane could stay in the loop.
top:
kill p0.x
br p0.x, #out
br p0.y, #top
out:
(jp)nop
end
