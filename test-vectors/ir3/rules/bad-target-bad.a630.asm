; A branch leaves the program.
br p0.x, #9 ; error: bad-target
end
