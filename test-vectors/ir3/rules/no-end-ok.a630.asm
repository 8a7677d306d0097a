; The mended twin of: the listing stops short.
nop
end
