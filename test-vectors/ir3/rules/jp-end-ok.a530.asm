; The mended twin of: (jp) stands on end.
br p0.x, #join
nop
join:
(jp)nop
end
