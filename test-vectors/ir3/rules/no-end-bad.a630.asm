; The listing stops short.
nop ; warning: no-end
