//! The shaders in a file of assembly or machine code.

use shadersim::rule::RuleId;
use shadersim::{BoundShader, Family, Finding, Gpu, InputError, ir3};

use crate::gpu::{self, Choice};
use crate::log::LogKind;
use crate::pasted::{self, Piece};
use crate::{Hints, Input, Kind, Listed, Rejected};

/// A file with one of these in a folder is meant for us, even if it cannot be read.
const OUR_EXTENSIONS: [&str; 4] = ["asm", "bin", "rd", "lst"];
/// This shows that a log which holds no shader was meant to.
const SIGN_OF_NIR: &str = "shader: MESA_SHADER_";
/// So many lines tell whether a text that cannot be read is a listing.
const SAMPLED_LINES: usize = 200;

pub(super) type Read = Result<Listed, Box<Rejected>>;

/// For a command that takes one shader, as assembly or machine code.
pub fn single_shader(input: &Input, hints: &Hints) -> Read {
    if !matches!(
        input.kind,
        Kind::Assembly | Kind::MachineCode | Kind::Log(LogKind::Ir3Dump)
    ) {
        return Err(input.unexpected("the assembly or machine code of one shader"));
    }
    match <[Read; 1]>::try_from(shaders(input, hints)) {
        Ok([only]) => only,
        Err(all) => Err(input.unreadable(format!(
            "it holds {} shaders, and this command takes one",
            all.len()
        ))),
    }
}

/// Every shader of the file. There is at least one entry.
pub(super) fn shaders(input: &Input, hints: &Hints) -> Vec<Read> {
    let whole = match gpu::of_input(input, &hints.gpu) {
        Ok(choice) => choice,
        Err(what) => {
            return vec![Err(Rejected::new(&input.path.name(), what))];
        }
    };
    if input.kind == Kind::MachineCode {
        let listed = BoundShader::decode(whole.gpu, &input.content)
            .map(|shader| Listed::new(&input.path.name(), None, shader));
        return vec![finished(input, listed, &whole, hints)];
    }
    // Text that is right as it stands is never reinterpreted.
    let text = input.content.text();
    let mut pieces = split(input, &text);
    if pieces
        .iter()
        .take(2)
        .any(|piece| assemble(&piece.text, &whole).is_err())
    {
        pieces = split(
            input,
            &pasted::unwrap(&text, ir3::start_of_end, ir3::looks_like_code),
        );
    }
    let has_several = pieces.len() > 1;
    let read = |mut piece: Piece| {
        // Each may name a GPU of its own. One that names none is for that of the file.
        let own = gpu::of_text(input, &piece.text, &hints.gpu)
            .ok()
            .filter(|own| own.assumed.is_none());
        let choice = own.unwrap_or_else(|| whole.clone());
        piece.name = has_several.then(|| {
            piece
                .name
                .unwrap_or_else(|| format!("line {}", piece.skipped_lines + 1))
        });
        let shader =
            assemble(&piece.text, &choice).map_err(|error| error.after_lines(piece.skipped_lines));
        finished(
            input,
            shader.map(|shader| Listed::of_assembly(&input.path.name(), piece, shader)),
            &choice,
            hints,
        )
    };
    pieces.into_iter().map(read).collect()
}

/// A dump shows whatever follows a shader in memory, and its own reader tells its shaders apart.
fn split(input: &Input, text: &str) -> Vec<Piece> {
    match input.kind {
        Kind::Assembly => pasted::split(text),
        _ => vec![Piece {
            text: text.to_owned(),
            skipped_lines: 0,
            name: None,
        }],
    }
}

fn assemble(text: &str, choice: &Choice) -> Result<BoundShader, InputError> {
    let Choice { gpu, assumed } = choice;
    // The two assembly languages share no instruction, so the text itself can name the Mali.
    let as_mali = || {
        assumed
            .as_ref()
            .and_then(|_| BoundShader::assemble(Family::Mali.into(), text).ok())
    };
    BoundShader::assemble(*gpu, text).or_else(|error| as_mali().ok_or(error))
}

fn finished(
    input: &Input,
    listed: Result<Listed, InputError>,
    choice: &Choice,
    hints: &Hints,
) -> Read {
    let read = match listed {
        Ok(listed) => Ok(listed.completed(hints)),
        Err(_) if shows_nir(input) => Err(input.unreadable(
            "this log holds no shader: it is cut off, or not from IR3_SHADER_DEBUG=disasm",
        )),
        Err(error) => Err(input.unreadable(error)),
    };
    assuming(read, choice)
}

/// Adds the assumption to whatever came of reading, since it may be the cause of an error too.
pub(super) fn assuming(mut read: Read, choice: &Choice) -> Read {
    let Choice { gpu, assumed } = choice;
    match &mut read {
        Ok(listed) if listed.shader.gpu() != *gpu => {}
        Ok(listed) => listed.label.assumed.extend(assumed.clone()),
        Err(rejected) => rejected.label.assumed.extend(assumed.clone()),
    }
    read
}

fn shows_nir(input: &Input) -> bool {
    input.kind == Kind::Assembly && input.content.text().contains(SIGN_OF_NIR)
}

/// Whether a file is meant for us, given what was read from it. One that was only found in a folder
/// may be anything.
pub(super) fn is_for_us(input: &Input, shaders: &[Read]) -> bool {
    if input.path.is_named
        || input.name_parts().any(|part| {
            OUR_EXTENSIONS
                .iter()
                .any(|ours| ours.eq_ignore_ascii_case(part))
        })
    {
        return true;
    }
    match input.kind {
        // Almost any bytes decode as something.
        Kind::MachineCode => shaders
            .iter()
            .flatten()
            .any(|listed| is_a_program(&listed.shader)),
        _ => {
            shaders.iter().any(Read::is_ok)
                || shows_nir(input)
                || is_mostly_code(&input.content.text())
        }
    }
}

/// Whether all that can be reached is understood, and either comes to an end or breaks a rule on
/// the way.
fn is_a_program(shader: &BoundShader) -> bool {
    let Ok(findings) = shader.check() else {
        return false;
    };
    findings.iter().any(Finding::is_error)
        || findings.iter().all(|finding| finding.id != RuleId::NoEnd)
}

/// Whether a good share of the lines are instructions, as in a listing with a typo or for another
/// chip.
fn is_mostly_code(text: &str) -> bool {
    let text = pasted::unwrap(text, ir3::start_of_end, ir3::looks_like_code);
    let lines = text
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with([';', '@', '.']));
    let sample: Vec<_> = lines.take(SAMPLED_LINES).collect();
    let gpus: Vec<Gpu> = ["a630", "mali400"]
        .iter()
        .filter_map(|name| name.parse().ok())
        .collect();
    // A lone word such as `end` stands in other languages too.
    let is_instruction = |line: &&&str| {
        gpus.iter()
            .any(|&gpu| BoundShader::assemble(gpu, line).is_ok())
    };
    let instructions: Vec<_> = sample.iter().filter(is_instruction).collect();
    instructions.iter().any(|line| line.contains(' ')) && 4 * instructions.len() >= sample.len()
}
