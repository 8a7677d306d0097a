; expect fault: still runs after
loop:
(rpt5)nop
jump #loop
end
