//! Judges the built-in compiler with all its passes on, with each one off and with all off, and prints a table.
//!
//!     cargo run --release --example switches -- GPU[,GPU...] FILE...
//!
//! Each row is what `shadersim test` says with those `--pass` options, but a program's inputs are sought only once.

use std::collections::BTreeMap;
use std::error::Error;
use std::process::ExitCode;

use shadersim::{Family, Gpu};
use shadersim_compiler::{Options, Switch, compile};
use shadersim_fuzz::Case;
use shadersim_fuzz::subject::{BuiltinSubject, Failure};
use shadersim_glsl::{Program, ShaderTest};

const COLUMNS: [&str; 5] = ["pass", "inconclusive", "not compiled", "not run", "wrong"];

/// A GPU with some passes off, and how many programs fell in each column.
struct Row {
    gpu: Gpu,
    off: &'static [Switch],
    counts: BTreeMap<&'static str, usize>,
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let gpus = arguments.next().ok_or("give GPUs of one family, and then .shader_test files")?;
    let gpus = gpus.split(',').map(str::parse).collect::<Result<Vec<Gpu>, _>>()?;
    let switches: &'static [Switch] = if gpus[0].family() == Family::Mali { &Switch::PP } else { &Switch::IR3 };
    let settings = || [&[][..]].into_iter().chain(switches.chunks(1)).chain([switches]);
    let rows = gpus.iter().flat_map(|&gpu| settings().map(move |off| Row { gpu, off, counts: BTreeMap::new() }));
    let mut rows: Vec<Row> = rows.collect();
    for path in arguments {
        let columns = judge(&path, &rows).unwrap_or_else(|(column, why)| {
            eprintln!("{path}: {column}: {why}");
            vec![column; rows.len()]
        });
        rows.iter_mut().zip(columns).for_each(|(row, column)| *row.counts.entry(column).or_default() += 1);
    }
    println!("| GPU | Passes off | {} |\n|---|---|{}", COLUMNS.join(" | "), "--:|".repeat(COLUMNS.len()));
    for Row { gpu, off, counts } in &rows {
        let counts = COLUMNS.map(|column| counts.get(column).unwrap_or(&0).to_string());
        println!("| {gpu} | {} | {} |", names(off), counts.join(" | "));
    }
    Ok(ExitCode::from(u8::from(rows.iter().any(|row| row.counts.contains_key("wrong")))))
}

fn names(switches: &[Switch]) -> String {
    match switches {
        [] => "none".to_owned(),
        [one] => format!("`{one}`"),
        _ => "all".to_owned(),
    }
}

/// The column of one program in each row, or one column for all and the reason.
fn judge(path: &str, rows: &[Row]) -> Result<Vec<&'static str>, (&'static str, Box<dyn Error>)> {
    let read = || -> Result<_, Box<dyn Error>> {
        let test = ShaderTest::read(path, &String::from_utf8_lossy(&std::fs::read(path)?))?;
        let program = Program::compile(&test)?;
        match compile(rows[0].gpu, &program, &Options::default()) {
            Ok(_) | Err(shadersim_compiler::Error::Internal { .. }) => Ok((test, program)),
            Err(refusal) => Err(refusal.into()),
        }
    };
    let (test, program) = read().map_err(|why| ("not compiled", why))?;
    let case = Case::new(test, program, rows[0].gpu, 0).map_err(|why| ("not run", why.into()))?;
    let column = |&Row { gpu, off, .. }: &Row| {
        let mut subject = BuiltinSubject::new(gpu, Options::default().without(off), Default::default());
        let judgement = case.judge_on(&mut subject).expect("the built-in compiler needs no setting up");
        let (symptoms, failure) = (judgement.symptoms(), &judgement.outcome.failure);
        let column = match failure {
            _ if !symptoms.is_empty() => "wrong",
            Some(Failure::Lacks(_)) => "not compiled",
            Some(_) => "not run",
            None if judgement.is_pass() => return "pass",
            None => return "inconclusive",
        };
        eprintln!("{path}: {column} on {gpu} with {} off: {symptoms:?} {failure:?}", names(off));
        column
    };
    Ok(rows.iter().map(column).collect())
}
