//! Runs the files in `test-vectors/glsl`, whose comments say what must come out. See
//! `test-vectors/README.md`.

use std::path::Path;

use libtest_mimic::{Arguments, Failed, Trial};
use shadersim_glsl::program::BlockKind;
use shadersim_glsl::reference::{Model, Range, Reference};
use shadersim_glsl::script::Command;
use shadersim_glsl::{ErrorKind, Location, Program, Script, ShaderTest};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../test-vectors/glsl");
    let mut trials = Vec::new();
    for entry in walkdir::WalkDir::new(&root).sort_by_file_name() {
        let path = entry?.into_path();
        if path.is_file() {
            let name = path.strip_prefix(&root)?.display().to_string();
            let text = std::fs::read_to_string(&path)?;
            trials.push(Trial::test(name.clone(), move || run(&name, &text)));
        }
    }
    assert!(!trials.is_empty(), "no vectors in {}", root.display());
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}

/// The error that a comment expects: its kind, its place and part of its message.
fn expected_error(text: &str) -> Option<(ErrorKind, Location, &str)> {
    text.lines().zip(1..).find_map(|(text, line)| {
        let (kind, rest) = text.split_once("// ")?.1.split_once(" at ")?;
        let (column, message) = rest.split_once(": ")?;
        let kinds = [
            ("error", ErrorKind::Invalid),
            ("unsupported", ErrorKind::Unsupported),
        ];
        let (_, kind) = kinds.into_iter().find(|(name, _)| *name == kind)?;
        Some((
            kind,
            Location {
                line,
                column: column.parse().ok()?,
            },
            message,
        ))
    })
}

fn run(name: &str, text: &str) -> Result<(), Failed> {
    let test = ShaderTest::read(name, text)?;
    let program = match (Program::compile(&test), expected_error(text)) {
        (Ok(_), Some(_)) => return Err("it compiles".into()),
        (Err(error), Some((kind, place, message))) => {
            let is_right = (error.kind, error.location, &*error.file) == (kind, Some(place), name);
            return if is_right && error.message.contains(message) {
                Ok(())
            } else {
                Err(error.into())
            };
        }
        (program, None) => program?,
    };
    let script = Script::parse(&test)?;
    let model = if test.preface.contains("# model: mali400") {
        Model::MALI400
    } else {
        Model::ADRENO
    };
    let reference = Reference::run(&program, &script, model)?;
    let remarks = script.commands().filter_map(|command| {
        if let Command::Remark(text) = command {
            Some(text)
        } else {
            None
        }
    });
    let (wild, values): (Vec<_>, Vec<_>) = remarks
        .filter_map(|text| text.strip_prefix("# expect "))
        .partition(|&text| text == "wild");
    if values.is_empty() || reference.is_tame() != wild.is_empty() {
        return Err("it expects no values, or is not as tame as it expects".into());
    }
    for expectation in values {
        check(&reference, expectation)?;
    }
    Ok(())
}

fn check(reference: &Reference, expectation: &str) -> Result<(), Failed> {
    let (place, values) = expectation
        .split_once(": ")
        .ok_or("an expectation lacks its `:`")?;
    let ranges = match place.split(' ').collect::<Vec<_>>()[..] {
        ["words", binding] => reference.buffer(BlockKind::Storage, binding.parse()?),
        ["pixel", x, y] => {
            let index = y.parse::<u32>()? * reference.state().framebuffer_size().width
                + x.parse::<u32>()?;
            reference
                .colours(0)
                .map(|colours| colours[4 * index as usize..][..4].to_vec())
        }
        _ => None,
    };
    let ranges = ranges.ok_or_else(|| format!("there is no `{place}`"))?;
    for (index, value) in values.split(' ').enumerate() {
        if !is_as_expected(ranges[index], value)? {
            return Err(format!(
                "{place}, word {index}: expected {value}, found {}",
                ranges[index]
            )
            .into());
        }
    }
    Ok(())
}

fn is_as_expected(range: Range, value: &str) -> Result<bool, Failed> {
    if value == "any" {
        return Ok(range == Range::Any);
    } else if let Some(digits) = value.strip_prefix("0x") {
        return Ok(range == Range::Bits(u32::from_str_radix(digits, 16)?));
    } else if let Ok(integer) = value.parse::<i32>() {
        return Ok(range == Range::Bits(integer.cast_unsigned()));
    }
    let (inside, width) = value.split_once('~').unwrap_or((value, "0"));
    let (low, high) = inside.split_once("..").unwrap_or((inside, inside));
    let ends = [low.parse::<f32>()?, high.parse()?];
    let width = width.parse::<f32>()?;
    Ok(ends.iter().all(|end| range.contains(end.to_bits()))
        && range.width() <= width
        && (range.width() > 0.0) == (width > 0.0))
}
