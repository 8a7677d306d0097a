; A per-lane half is moved to a shared half.
mov.u16u16 hr48.x, hr0.x ; error: half-to-shared
end
