@invocationid(r0.x)
mov.u32u32 r48.x, 1
mov.u16u16 hr50.x, hr48.x ; error: salu-width ; run-error: salu-width
(ss)mov.u32u32 r48.y, 1
add.u r1.x, r48.y, r0.x ; error: salu-out ; run-error: salu-out
(ss)add.u r48.z, r48.x, 1
mov.u32u32 r48.x, r0.x ; error: salu-war ; run-error: salu-war
(ss)cmps.u.eq up0.x, r48.x, 1
(rpt5)nop
br p0.x, #done ; error: salu-pred ; run-error: salu-pred
done:
end
