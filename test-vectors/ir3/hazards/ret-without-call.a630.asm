; A ret with nowhere to go is no end.
ret ; warning: no-end
