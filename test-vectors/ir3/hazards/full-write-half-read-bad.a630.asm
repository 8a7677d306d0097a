; Half of a full register is read five cycles after an ALU wrote it, and a change of size needs six.
add.u r0.x, r1.x, r1.y
(rpt4)nop
add.u hr4.x, hr0.x, hr5.x ; error: alu-width
end
