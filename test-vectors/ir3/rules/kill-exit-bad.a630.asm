; A killed lane could stay in the loop.
top:
kill p0.x ; error: kill-exit
br p0.y, #top
out:
(jp)nop
end
