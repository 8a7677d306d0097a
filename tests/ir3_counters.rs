//! Static counters that real Mesa's own statistics have shown to be easy to get wrong.

use shadersim::BoundShader;

fn full_registers(listing: &str) -> u64 {
    let shader = BoundShader::assemble("a750".parse().unwrap(), listing).unwrap();
    let counters = shader.counters();
    counters.iter().find(|(name, _)| *name == "full").unwrap().1
}

#[test]
fn a_channel_that_an_alias_supplies_takes_no_register() {
    let output = "@out(r1.y) FRAG_RESULT_DATA1 (wrmask=0xf)";
    for (target, registers) in [("rt1.w", 2), ("rt1.x", 3), ("rt0.w", 3)] {
        let listing = format!("{output}\nalias.rt.b32.0 {target}, (0x3f800000)\nend\n");
        assert_eq!(full_registers(&listing), registers, "{target}");
    }
}
