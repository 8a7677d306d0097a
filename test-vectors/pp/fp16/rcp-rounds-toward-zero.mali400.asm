; 1/7 is 1170.29 steps of 2^-13, and 1/13 is 1260.31 steps of 2^-14. 1/17 is 1927.53 steps of 2^-15.
rcp.s2 $0.x ^const0.x, const0 7
rcp.s2 $0.y ^const0.x, const0 13
rcp.s2 $0.z ^const0.x, const0 17
rcp.s2 $0.w ^const0.x, const0 -17, stop
; expect color: 0.142822265625 0.076904296875 0.058807373046875 -0.058807373046875
