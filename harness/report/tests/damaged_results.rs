//! Damaged files of counters are compared, or refused, without a panic.

use shadersim_report::{Classic, Comparison, Fossil, Options, Page, Results};
use shadersim_seeds::{damaged, for_each_seed};

fn sample(change: u64) -> Vec<u8> {
    let line = |n: u64| {
        let inst = 10 * n + change * (n % 4);
        format!(
            "s/{n} - FRAG shader: {inst} inst, {n} nops, 0 loops, {change}:3 spills:fills, {inst} cycles\n"
        )
    };
    let end = "b - type: 1, inst: 7, gpr: 2\nThread 0 took 1.25 seconds and compiled 3 shaders\n";
    ((0..8).map(line).collect::<String>() + end).into_bytes()
}

#[test]
fn damaged_counters_are_compared_or_refused() {
    let samples = [0, 1, 2].map(sample);
    let options = Options::default();
    let mut compared = 0;
    let seeds = for_each_seed(300, |random| {
        let [before, after] =
            [(); 2].map(|()| Results::read(&damaged(random, &samples)[..], None).unwrap());
        if let Ok(comparison) = Comparison::new(&before, &after, &options) {
            let page = Page {
                comparison: &comparison,
                names: ["a", "b"],
                listings: &|_| None,
            };
            assert!(format!("{}{page}", Fossil(&comparison)).contains("<title>"));
            let text = Classic(&comparison).to_string();
            compared += usize::from(
                text.lines()
                    .any(|line| line.starts_with("helped: ") && line != "helped: 0"),
            );
        }
    });
    assert!(seeds == 1 || compared > 50, "{compared}");
}

#[test]
fn files_that_share_no_counter_are_refused() {
    let [before, after] = ["1 inst", "9 nops"].map(|counter| {
        Results::read(format!("a - FRAG shader: {counter}\n").as_bytes(), None).unwrap()
    });
    assert!(
        Comparison::new(&before, &after, &Options::default())
            .is_err_and(|why| why.contains("no counter"))
    );
}
