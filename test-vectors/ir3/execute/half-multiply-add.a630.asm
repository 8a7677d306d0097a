; 300 x 300 + 7 is 90007, of which a half keeps 90007 - 65536.
; expect sum: 24471
@out(hr1.x) sum
mov.u16u16 hr0.x, 300
mov.u16u16 hr0.y, 7
(rpt2)nop
mad.u16 hr1.x, hr0.x, hr0.x, hr0.y
end
