//! Holds the ir3 tools to Mesa's own output. `docs/ir3-verification.md` has the results.
//!
//!     ir3_audit translation GPU LOG      text, bytes and counters equal Mesa's
//!     ir3_audit findings GPU LOG         the findings, by rule
//!     ir3_audit mutants GPU LOG          every flag removed and every delay shortened, one at a time
//!     ir3_audit waste GPU LOG            what `check --waste` names can be removed
//!     ir3_audit cases FILE               the cases in Mesa's src/freedreno/ir3/tests/disasm.c
//!
//! Each prints a count for each class of result. A last argument prints every instance of the classes that contain it.
//! The exit status is 1 if a class starts with `WRONG`. The example `mesa_log` makes a log.

mod cases;
mod mutants;
mod redundancy;
mod translation;
mod usage;
mod waste;

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::process::ExitCode;

use shadersim::ir3::log::{Listing, Listings, LoggedShader};
use shadersim::ir3::{Profile, Shader};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// How often each class of result was seen.
struct Tally {
    counts: BTreeMap<String, u64>,
    shown: Option<String>,
}

impl Tally {
    fn add(&mut self, class: &str, count: u64) {
        *self.counts.entry(class.to_owned()).or_default() += count;
    }

    fn note(&mut self, class: &str, detail: impl FnOnce() -> String) {
        self.add(class, 1);
        if self.shown.as_ref().is_some_and(|shown| class.contains(shown)) {
            println!("{class}: {}", detail());
        }
    }
}

/// An instruction with its line in the log.
fn place(shader: &Shader, index: usize) -> String {
    format!("{}: {}", shader.source_line(index).unwrap_or_default(), shader.instruction_text(index))
}

fn each_listing(gpu: &str, log: &str, mut audit: impl FnMut(&Listing, LoggedShader) -> Result) -> Result {
    let profile = Profile::find(gpu).ok_or("unknown GPU")?;
    for listing in Listings::new(File::open(log)?) {
        let listing = listing?;
        let logged = listing.read(profile)?;
        logged.doubt().map_or(Ok(()), Err)?;
        audit(&listing, logged)?;
    }
    Ok(())
}

/// Many programs share a shader, and Mesa compiles its own once for each context.
fn each_distinct(gpu: &str, log: &str, mut audit: impl FnMut(Shader) -> Result) -> Result {
    let mut seen = HashSet::new();
    each_listing(gpu, log, |_, logged| if seen.insert(logged.hash) { audit(logged.shader) } else { Ok(()) })
}

fn findings(shader: &Shader, tally: &mut Tally) {
    tally.add("shaders", 1);
    let findings = match shader.check() {
        Ok(findings) => findings,
        Err(what) => return tally.note("WRONG: unsupported", || format!("{}: {what}", place(shader, 0))),
    };
    tally.add("shaders with an error", findings.iter().any(|finding| finding.is_error()).into());
    for finding in findings {
        let producer = finding.producer.map(|producer| place(shader, producer)).unwrap_or_default();
        let detail = || format!("{} | {producer} | {}", place(shader, finding.instruction), finding.message);
        tally.note(&format!("{:?} {}", finding.severity, finding.rule), detail);
    }
}

fn main() -> Result<ExitCode> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
    let shown = arguments.get(if arguments.first() == Some(&"cases") { 2 } else { 3 }).map(|&shown| shown.to_owned());
    let tally = &mut Tally { counts: BTreeMap::new(), shown };
    match arguments[..] {
        ["translation", gpu, log, ..] => {
            each_listing(gpu, log, |text, logged| translation::audit(text, &logged, tally))
        }
        ["findings", gpu, log, ..] => each_listing(gpu, log, |_, logged| {
            findings(&logged.shader, tally);
            Ok(())
        }),
        ["mutants", gpu, log, ..] => each_distinct(gpu, log, |shader| mutants::audit(shader, tally)),
        ["waste", gpu, log, ..] => each_distinct(gpu, log, |shader| waste::audit(&shader, tally)),
        ["cases", file, ..] => cases::audit(&std::fs::read_to_string(file)?, tally),
        _ => Err("usage: see the top of examples/ir3_audit/main.rs".into()),
    }?;
    if tally.counts.is_empty() {
        return Err("the file holds nothing to audit".into());
    }
    tally.counts.iter().for_each(|(class, count)| println!("{count:>9}  {class}"));
    Ok(u8::from(tally.counts.keys().any(|class| class.starts_with("WRONG"))).into())
}
