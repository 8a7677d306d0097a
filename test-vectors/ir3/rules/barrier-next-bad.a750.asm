; The instruction after a barrier waits with one flag only.
bar.g
(ss)add.u r1.x, r0.x, 1 ; warning: barrier-next
end
