; The mended twin of: a branch leaves the program.
br p0.x, #1
end
