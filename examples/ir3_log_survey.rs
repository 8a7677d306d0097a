//! Holds the ir3 tools to a Mesa log: `ir3_log_survey GPU LOG [--show RULE|COUNTER]`.
//!
//! Each listing is assembled, encoded, decoded and printed again, and its counters are recomputed; both must equal
//! what Mesa printed. The findings are counted by rule. `--show` prints each instance of one row of the summary.

use std::collections::BTreeMap;
use std::error::Error;
use std::fs::File;
use std::io::BufReader;

use shadersim::ir3::log::{LoggedShader, Reader};
use shadersim::ir3::{Profile, Shader};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [gpu, log, options @ ..] = &arguments[..] else {
        return Err("usage: ir3_log_survey GPU LOG [--show ROW]".into());
    };
    let profile = Profile::find(gpu).ok_or("unknown GPU")?;

    // For each row: its instances, and the shaders that have any.
    let mut rows: BTreeMap<String, (usize, usize)> = BTreeMap::new();
    let (mut shaders, mut instructions) = (0, 0);
    for logged in Reader::new(profile, BufReader::new(File::open(log)?)) {
        let mut remarks = match &logged {
            Ok(logged) => survey(logged)?,
            Err(error) => vec![("unreadable".into(), error.to_string())],
        };
        shaders += 1;
        instructions += logged.map_or(0, |logged| logged.shader.instructions.len());
        remarks.sort_by(|one, other| one.0.cmp(&other.0));
        for same in remarks.chunk_by(|one, other| one.0 == other.0) {
            let counts = rows.entry(same[0].0.clone()).or_default();
            *counts = (counts.0 + same.len(), counts.1 + 1);
            if options.last().is_some_and(|shown| same[0].0.split(' ').any(|word| word == shown)) {
                same.iter().for_each(|(_, detail)| println!("{detail}"));
            }
        }
    }
    println!("{gpu}: {shaders} shaders, {instructions} instructions");
    rows.iter().for_each(|(row, (instances, shaders))| println!("  {row}: {instances} in {shaders} shaders"));
    Ok(())
}

/// The row and the detail of everything that is worth counting.
fn survey(logged: &LoggedShader) -> Result<Vec<(String, String)>, Box<dyn Error>> {
    let shader = &logged.shader;
    let lines: Vec<_> = logged.text.lines().collect();
    let place = |index: usize| {
        format!("line {}: {}", shader.source_lines[index], lines[shader.source_lines[index] - logged.first_line])
    };
    let mut remarks = Vec::new();

    let listing = Shader::decode(shader.profile, &shader.encode()?)?.listing();
    for (index, printed) in listing.instructions().enumerate() {
        if printed != lines[shader.source_lines[index] - logged.first_line] {
            remarks.push(("text differs".into(), format!("{} | {printed}", place(index))));
        }
    }
    for (name, ours) in shader.counters().named() {
        // Mesa keeps most counters in 16 bits.
        if let Some(theirs) = logged.reported(name).filter(|&theirs| theirs != ours && theirs != ours % (1 << 16)) {
            remarks.push((
                format!("counter {name} differs"),
                format!("line {}: {ours}, Mesa has {theirs}", logged.first_line),
            ));
        }
    }
    match shader.check() {
        Ok(findings) => remarks.extend(findings.iter().map(|finding| {
            let producer = finding.producer.map(place).unwrap_or_default();
            (
                format!("{:?} {}", finding.severity, finding.rule),
                format!("{} | {producer} | {}", place(finding.instruction), finding.message),
            )
        })),
        Err(unsupported) => remarks.push(("unsupported".into(), format!("line {}: {unsupported}", logged.first_line))),
    }
    Ok(remarks)
}
