; (jp) stands on end.
br p0.x, #join
nop
join:
(jp)end ; error: jp-end
