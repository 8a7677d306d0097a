; The mended twin of: another unit overwrites what the scalar ALU may still read.
add.u r48.x, r49.x, 1
mov.u32u32 r49.x, c0.x
end
