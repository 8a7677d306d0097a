; The mended twin of: the instruction after a barrier waits with one flag only.
bar.g
(sy)(ss)add.u r1.x, r0.x, 1
end
