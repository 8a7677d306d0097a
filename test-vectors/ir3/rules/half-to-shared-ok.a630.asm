; The mended twin of: a per-lane half is moved to a shared half.
cov.u32u16 hr48.x, r0.x
end
