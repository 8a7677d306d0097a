; The mended twin of: stsc is not repeated.
stsc.u32 c[0], 0, 4
(ss)nop
stsc.u32 c[0], 0, 4
end
