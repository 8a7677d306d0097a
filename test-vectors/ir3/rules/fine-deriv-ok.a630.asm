; The mended twin of: a fine derivative lacks its twin, which may write the same register.
dsxpp.1 (x)r1.x, r1.x
dsxpp.1.p (x)r1.x, r1.x
end ; warning: end-pending
