; The scalar ALU forwards only at the same width.
add.u r48.x, r49.x, 1
add.u r48.y, r48.x, 1
add.u hr52.x, hr48.x, h(1) ; error: salu-width
end
