; A fine derivative lacks its twin, which may write the same register.
dsxpp.1 (x)r1.x, r1.x ; warning: fine-deriv
end ; warning: end-pending
