//! Reads the shaders in a log of Mesa 25.0 or 26.1 (`IR3_SHADER_DEBUG=disasm`), from the GL driver or turnip.
//!
//! A listing runs from its `Native code for` heading to the `;` lines that follow the code. Whatever precedes the
//! heading on its line, such as `MESA: info: `, is taken as the prefix of the listing's lines; lines without it
//! are another program's and are skipped. The log names no GPU, so the caller must.

use std::io::BufRead;

use memchr::memmem;

use super::text::{Assembler, token};
use super::{Flags, Kind, Opcode, Profile, Shader, Variable};
use crate::{InputError, Stage};

const HEADING: &str = "Native code";
/// Outputs that have one component. Any other may have four.
const SCALAR_OUTPUTS: [&str; 8] =
    ["DEPTH", "STENCIL", "SAMPLE_MASK", "PSIZ", "LAYER", "VIEWPORT", "PRIMITIVE_ID", "RATE"];

/// One listing of a log.
#[derive(Clone, Debug)]
pub struct LoggedShader {
    /// Mesa's name for it, such as `GLSL3`. Names repeat: a program's stages and variants share one.
    pub name: String,
    /// The hash in its heading, which `IR3_SHADER_OVERRIDE_PATH` takes.
    pub hash: String,
    /// The program. Its source lines are lines of the log.
    pub shader: Shader,
    /// The 1-based line of the heading.
    pub first_line: usize,
    /// The lines from the heading on, without their prefix. Those of other programs are left empty.
    pub text: String,
    /// The counters that Mesa printed, under shader-db's names.
    pub reported: Vec<(String, u64)>,
}

impl LoggedShader {
    /// One of the counters that Mesa printed.
    pub fn reported(&self, counter: &str) -> Option<u64> {
        self.reported.iter().find(|(name, _)| name == counter).map(|&(_, value)| value)
    }
}

/// Whether a line is the heading of a listing, whole or not.
pub fn is_heading(line: &str) -> bool {
    line.split_once(HEADING).is_some_and(|(_, rest)| rest.contains(" for unnamed "))
}

/// Yields the listings of a log one at a time. A damaged or cut-off listing is an error, and reading goes on after it.
pub struct Reader<R> {
    profile: &'static Profile,
    input: R,
    finder: memmem::Finder<'static>,
    line: Vec<u8>,
    line_number: usize,
    /// The current line ended a listing, and may start the next.
    line_is_unread: bool,
    has_failed: bool,
}

struct Heading {
    prefix: String,
    stage: Stage,
    name: String,
    hash: String,
    is_25_0: bool,
}

impl Heading {
    /// `Native code for unnamed FRAG shader GLSL1 with blake3 0123...:`
    fn parse(line: &str) -> Option<Self> {
        let (prefix, rest) = line.split_once(HEADING)?;
        let (stage, rest) = rest.split_once(" for unnamed ")?.1.split_once(" shader ")?;
        let (name, hash) = rest.trim_end().strip_suffix(':')?.rsplit_once(" with ")?;
        let (function, hash) = hash.split_once(' ')?;
        let stages = [
            Stage::Vertex,
            Stage::Binning,
            Stage::TessControl,
            Stage::TessEval,
            Stage::Geometry,
            Stage::Fragment,
            Stage::Compute,
        ];
        let stage = stages.into_iter().find(|known| known.shader_db_name() == stage)?;
        Some(Self { prefix: prefix.into(), stage, name: name.into(), hash: hash.into(), is_25_0: function == "sha1" })
    }

    /// A line of this listing without its prefix. Digits may differ, as they do in a time stamp.
    fn strip<'a>(&self, line: &'a str) -> Option<&'a str> {
        let fits = |(ours, theirs): (u8, u8)| ours == theirs || (ours.is_ascii_digit() && theirs.is_ascii_digit());
        let length = self.prefix.trim_end().len();
        let rest = line.get(length..).filter(|_| self.prefix.bytes().zip(line.bytes()).take(length).all(fits))?;
        Some(rest.trim())
    }
}

impl<R: BufRead> Reader<R> {
    /// A reader for the log of a GPU.
    pub fn new(profile: &'static Profile, input: R) -> Self {
        let finder = memmem::Finder::new(HEADING);
        Self { profile, input, finder, line: Vec::new(), line_number: 0, line_is_unread: false, has_failed: false }
    }

    /// Returns whether there is a line.
    fn advance(&mut self) -> Result<bool, InputError> {
        if !std::mem::take(&mut self.line_is_unread) {
            self.line.clear();
            self.line_number += 1;
            let result = self.input.read_until(b'\n', &mut self.line);
            self.has_failed = result.is_err();
            result.map_err(|error| InputError::at_line(self.line_number, error.to_string()))?;
        }
        Ok(!self.line.is_empty())
    }

    fn next_listing(&mut self) -> Result<Option<LoggedShader>, InputError> {
        while !self.has_failed && self.advance()? {
            if self.finder.find(&self.line).is_none() {
                continue;
            }
            let line = String::from_utf8_lossy(&self.line);
            match Heading::parse(&line) {
                Some(heading) => return self.listing(heading).map(Some),
                None if is_heading(&line) => {
                    return Err(InputError::at_line(
                        self.line_number,
                        "the heading of this listing is cut off, or names an unknown stage",
                    ));
                }
                None => {}
            }
        }
        Ok(None)
    }

    fn listing(&mut self, heading: Heading) -> Result<LoggedShader, InputError> {
        let first_line = self.line_number;
        let mut text = heading.strip(&String::from_utf8_lossy(&self.line)).unwrap_or_default().to_owned() + "\n";
        let (mut assembler, mut trailer) = (Assembler::new(self.profile), Trailer::default());
        while self.advance()? {
            let line = String::from_utf8_lossy(&self.line);
            let own = heading.strip(&line);
            let is_past_the_end = trailer.has_begun && own.is_some_and(|line| !line.starts_with(';'));
            if is_past_the_end || self.finder.find(&self.line).is_some() {
                self.line_is_unread = true;
                break;
            }
            let own = own.unwrap_or_default();
            text.extend([own, "\n"]);
            match own.strip_prefix("; ") {
                Some(comment) => trailer.read(comment),
                None if own == "SIMD0" => {}
                None => assembler.line(self.line_number, unswap_raw(own).as_deref().unwrap_or(own))?,
            }
        }

        let cut_off =
            || InputError::at_line(first_line, format!("the listing of {} is cut off", heading.name.escape_debug()));
        trailer.counter("(sy)").ok_or_else(cut_off)?;
        let mut shader = assembler.finish()?;
        let has_preamble = shader.instructions.iter().any(|instruction| instruction.opcode == Opcode::Shps);
        shader.early_preamble =
            trailer.counter("early-preamble").or((!has_preamble).then_some(0)).ok_or_else(cut_off)? != 0;
        let words = 2 * shader.instructions.len() as u64;
        if let Some(dwords) = trailer.counter("dwords").filter(|&dwords| dwords % (1 << 16) != words % (1 << 16)) {
            let message = format!(
                "the listing has {words} dwords of code, and says that it has {dwords}: lines are missing or mixed in"
            );
            return Err(InputError::at_line(first_line, message));
        }
        shader.stage = Some(heading.stage);
        shader.directives.outputs = guess_masks(trailer.outputs);
        shader.directives.output_masks_are_guesses = true;
        for alias in shader.instructions.iter_mut().filter(|at| matches!(at.opcode, Opcode::AliasTex | Opcode::AliasRt))
        {
            alias.flags.set(Flags::OLD_ALIAS, heading.is_25_0);
        }
        Ok(LoggedShader {
            name: heading.name,
            hash: heading.hash,
            shader,
            first_line,
            text,
            reported: trailer.counters,
        })
    }
}

impl<R: BufRead> Iterator for Reader<R> {
    type Item = Result<LoggedShader, InputError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_listing().transpose()
    }
}

/// Mesa prints a word that it cannot decode with its low half first, and that half without leading zeros.
fn unswap_raw(line: &str) -> Option<String> {
    let digits = line.strip_prefix("raw 0x")?;
    let (low, high) = digits.split_at_checked(digits.len().checked_sub(8)?)?;
    Some(format!("raw 0x{high}{low:0>8}"))
}

/// What the `;` lines after the code say.
#[derive(Default)]
struct Trailer {
    has_begun: bool,
    outputs: Vec<Variable>,
    counters: Vec<(String, u64)>,
}

impl Trailer {
    fn read(&mut self, comment: &str) {
        if let Some((_, outputs)) = comment.split_once(": outputs:") {
            self.has_begun = true;
            self.outputs = outputs.split(')').filter_map(output).collect();
        } else if self.has_begun && (comment.contains(" prog ") || comment.contains("preamble")) {
            let counters = comment.rsplit(": ").next().unwrap_or_default().split(',');
            self.counters.extend(counters.filter_map(|counter| {
                let (value, name) = counter.trim().split_once(' ')?;
                Some((
                    name.replace("instr", "inst").replace(' ', "-").replace("max_waves", "waves"),
                    value.parse().ok()?,
                ))
            }));
        }
    }

    fn counter(&self, name: &str) -> Option<u64> {
        self.counters.iter().find(|(known, _)| known == name).map(|&(_, value)| value)
    }
}

/// ` r3.z (FRAG_RESULT_DATA0`
fn output(text: &str) -> Option<Variable> {
    let (name, register) = token::storage(text).ok().filter(|(_, register)| matches!(register.kind, Kind::Gpr(_)))?;
    let name = token::identifier(name.trim_start_matches([' ', '('])).map_or("output", |(_, name)| name);
    Some(Variable { name: name.into(), register, mask: 1 })
}

/// The log names only each output's first register. It is taken to run on for four components, or up to the next.
fn guess_masks(mut outputs: Vec<Variable>) -> Vec<Variable> {
    let firsts: Vec<_> = outputs.iter().map(|output| output.register).collect();
    for output in outputs.iter_mut().filter(|output| !SCALAR_OUTPUTS.iter().any(|name| output.name.ends_with(name))) {
        let further = (1..4).take_while(|&step| !firsts.contains(&output.register.advanced(step))).count();
        output.mask = (2 << further) - 1;
    }
    outputs
}
