; The mended twin of: getone parks lanes where nothing picks them up.
getone #join
nop
join:
(jp)nop
end
