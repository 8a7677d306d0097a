//! The shaders in a file of assembly or machine code.

use shadersim::log::LogKind;
use shadersim::pasted::{self, Piece};
use shadersim::{Family, Gpu, InputError, Shader, ir3};

use super::gpu::{self, Choice};
use super::kind::{Input, Kind};
use super::subject::Subject;
use crate::arguments::ListingOptions;
use crate::failure::Result;
use crate::verdict::{Status, Verdict};

/// A file with one of these in a folder is meant for us, even if it cannot be read.
const OUR_EXTENSIONS: [&str; 4] = ["asm", "bin", "rd", "lst"];
/// This shows that a log which holds no shader was meant to.
const SIGN_OF_NIR: &str = "shader: MESA_SHADER_";
/// So many lines tell whether a text that cannot be read is a listing.
const SAMPLED_LINES: usize = 200;

pub(super) type Read = std::result::Result<Subject, Box<Verdict>>;

/// For a command that takes one shader, as assembly or machine code.
pub fn single_subject(input: &Input, options: &ListingOptions) -> Result<Subject> {
    if !matches!(input.kind, Kind::Assembly | Kind::MachineCode | Kind::Log(LogKind::Ir3Dump)) {
        return Err(input.unreadable("expected the assembly or machine code of one shader").into());
    }
    match <[Read; 1]>::try_from(subjects(input, options)) {
        Ok([only]) => Ok(only?),
        Err(all) => Err(input.unreadable(format!("it holds {} shaders, and this command takes one", all.len())).into()),
    }
}

/// Every shader of the file. There is at least one entry.
pub(super) fn subjects(input: &Input, options: &ListingOptions) -> Vec<Read> {
    let whole = match gpu::of_input(input, &options.gpu) {
        Ok(choice) => choice,
        Err(what) => {
            return vec![Err(Box::new(Verdict::new(&input.path.name(), None).concluding(Status::Unsupported, what)))];
        }
    };
    if input.kind == Kind::MachineCode {
        let subject =
            Shader::decode(whole.0, &input.content).map(|shader| Subject::new(&input.path.name(), None, shader));
        return vec![finished(input, subject, &whole, options)];
    }
    // Text that is right as it stands is never reinterpreted.
    let text = input.content.text();
    let mut pieces = split(input, &text);
    if pieces.iter().take(2).any(|piece| assemble(&piece.text, &whole).is_err()) {
        pieces = split(input, &pasted::unwrap(&text, ir3::start_of_end, ir3::looks_like_code));
    }
    let has_several = pieces.len() > 1;
    let read = |mut piece: Piece| {
        // Each may name a GPU of its own. One that names none is for that of the file.
        let own = gpu::of_text(input, &piece.text, &options.gpu).ok().filter(|(_, assumed)| assumed.is_none());
        let choice = own.unwrap_or_else(|| whole.clone());
        piece.name = has_several.then(|| piece.name.unwrap_or_else(|| format!("line {}", piece.skipped_lines + 1)));
        let shader = assemble(&piece.text, &choice).map_err(|error| error.after_lines(piece.skipped_lines));
        finished(input, shader.map(|shader| Subject::of_assembly(&input.path.name(), piece, shader)), &choice, options)
    };
    pieces.into_iter().map(read).collect()
}

/// A dump shows whatever follows a shader in memory, and its own reader tells its shaders apart.
fn split(input: &Input, text: &str) -> Vec<Piece> {
    match input.kind {
        Kind::Assembly => pasted::split(text),
        _ => vec![Piece { text: text.to_owned(), skipped_lines: 0, name: None }],
    }
}

fn assemble(text: &str, (gpu, assumed): &Choice) -> std::result::Result<Shader, InputError> {
    // The two assembly languages share no instruction, so the text itself can name the Mali.
    let as_mali = || assumed.as_ref().and_then(|_| Shader::assemble(Family::Mali.into(), text).ok());
    Shader::assemble(*gpu, text).or_else(|error| as_mali().ok_or(error))
}

fn finished(
    input: &Input,
    subject: std::result::Result<Subject, InputError>,
    choice: &Choice,
    options: &ListingOptions,
) -> Read {
    let read = match subject {
        Ok(subject) => Ok(subject.completed(options)),
        Err(_) if shows_nir(input) => {
            Err(input.unreadable("this log holds no shader: it is cut off, or not from IR3_SHADER_DEBUG=disasm"))
        }
        Err(error) => Err(input.unreadable(error)),
    };
    assuming(read, choice)
}

/// Adds the assumption to whatever came of reading, since it may be the cause of an error too.
pub(super) fn assuming(mut read: Read, (gpu, assumed): &Choice) -> Read {
    match &mut read {
        Ok(subject) if subject.shader.gpu() != *gpu => {}
        Ok(subject) => subject.verdict.assumed.extend(assumed.clone()),
        Err(verdict) => verdict.assumed.extend(assumed.clone()),
    }
    read
}

fn shows_nir(input: &Input) -> bool {
    input.kind == Kind::Assembly && input.content.text().contains(SIGN_OF_NIR)
}

/// Whether a file is meant for us, given what was read from it. One that was only found in a folder may be anything.
pub(super) fn is_for_us(input: &Input, subjects: &[Read]) -> bool {
    if input.path.is_named
        || input.name_parts().any(|part| OUR_EXTENSIONS.iter().any(|ours| ours.eq_ignore_ascii_case(part)))
    {
        return true;
    }
    match input.kind {
        // Almost any bytes decode as something.
        Kind::MachineCode => {
            subjects.iter().flatten().any(|subject| matches!(subject.judge(&[]).status, Status::Pass | Status::Hazard))
        }
        _ => subjects.iter().any(Read::is_ok) || shows_nir(input) || is_mostly_code(&input.content.text()),
    }
}

/// Whether a good share of the lines are instructions, as in a listing with a typo or for another chip.
fn is_mostly_code(text: &str) -> bool {
    let text = pasted::unwrap(text, ir3::start_of_end, ir3::looks_like_code);
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with([';', '@', '.']));
    let sample: Vec<_> = lines.take(SAMPLED_LINES).collect();
    let gpus: Vec<Gpu> = ["a630", "mali400"].iter().filter_map(|name| name.parse().ok()).collect();
    // A lone word such as `end` stands in other languages too.
    let is_instruction = |line: &&&str| gpus.iter().any(|&gpu| Shader::assemble(gpu, line).is_ok());
    let instructions: Vec<_> = sample.iter().filter(is_instruction).collect();
    instructions.iter().any(|line| line.contains(' ')) && 4 * instructions.len() >= sample.len()
}
