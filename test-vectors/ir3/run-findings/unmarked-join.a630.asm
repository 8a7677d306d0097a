@localsize 2, 1, 1
@invocationid(r0.x)
and.b p0.x, r0.x, 1
(rpt5)nop
br p0.x, #done
nop
done:
end ; run-error: jp-join
