; This GPU does not have the rule. Elsewhere: a per-lane half is moved to a shared half.
mov.u16u16 hr48.x, hr0.x
end
