; getone parks lanes where nothing picks them up.
getone #join
nop
join:
nop ; warning: jp-join
end
