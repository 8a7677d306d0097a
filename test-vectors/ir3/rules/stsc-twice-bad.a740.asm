; stsc is not repeated.
stsc.u32 c[0], 0, 4 ; warning: stsc-twice
end
