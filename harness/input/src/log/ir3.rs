//! Reads the shaders in a log of Mesa's (`IR3_SHADER_DEBUG=disasm`), from the GL driver or turnip.
//!
//! A log is mostly NIR. [`Listings`](super::Listings) cuts out each listing without looking at
//! single lines, and [`Listing::read`] assembles it, so that several threads can do so at once. A
//! log names no GPU, so the caller must.

use shadersim::ir3::{Assembler, Flags, Opcode, Profile, Shader};
use shadersim::{InputError, Stage};

use super::scan;
use super::stores::Stores;
use crate::pasted::{self, Prefix};
use crate::text_of;

const HEADING: &str = "Native code";
/// What is searched for. It has no blank, since a browser may have replaced those.
pub(super) const HEADING_WORD: &str = "Native";

/// The lines of one listing as the log has them, from its `Native code for` heading to the `;`
/// lines after the code.
#[derive(Clone, Debug)]
pub struct Listing {
    /// The 1-based line of the heading.
    pub first_line: usize,
    pub(super) text: Vec<u8>,
    pub(super) stores: Stores,
}

/// A shader and what the log says of it.
#[derive(Clone, Debug)]
pub struct LoggedShader {
    /// Mesa's name for it, such as `GLSL3`. Names repeat: a program's stages and variants share
    /// one.
    pub name: String,
    /// The hash in its heading, which `IR3_SHADER_OVERRIDE_PATH` takes.
    pub hash: String,
    /// The program. Its source lines are lines of the log.
    pub shader: Shader,
    /// The counters that Mesa printed, under shader-db's names.
    pub reported: Vec<(String, u64)>,
}

impl LoggedShader {
    /// One of the counters that Mesa printed.
    pub fn reported(&self, counter: &str) -> Option<u64> {
        self.reported
            .iter()
            .find(|(name, _)| name == counter)
            .map(|&(_, value)| value)
    }

    /// Why this may not be the code that Mesa made.
    pub fn doubt(&self) -> Option<String> {
        let found = self.shader.instructions.len() as u64;
        // Older releases count in 16 bits.
        let dwords = self
            .reported("dwords")
            .filter(|&dwords| dwords % (1 << 16) != 2 * found % (1 << 16))?;
        let line = self.shader.source_line(0).unwrap_or_default();
        Some(format!(
            "the listing at line {line} has {found} instructions, and says that it has {}: lines \
             were lost, edited, or mixed in by another thread",
            dwords / 2
        ))
    }
}

/// Whether a line is the heading of a listing, whole or not.
pub fn is_heading(line: &str) -> bool {
    let is_plain_heading = |line: &str| {
        line.split_once(HEADING)
            .is_some_and(|(_, rest)| rest.contains(" for unnamed "))
    };
    line.contains(HEADING_WORD) && is_plain_heading(&pasted::plain(line))
}

struct Heading<'a> {
    /// Lines without it are another program's.
    prefix: Prefix<'a>,
    stage: Stage,
    name: &'a str,
    hash: &'a str,
    is_before_26: bool,
}

impl<'a> Heading<'a> {
    /// `Native code for unnamed FRAG shader GLSL1 with blake3 0123...:`
    fn parse(line: &'a str) -> Option<Self> {
        let (prefix, rest) = line.split_once(HEADING)?;
        let (stage, rest) = rest.split_once(" for unnamed ")?.1.split_once(" shader ")?;
        let rest = rest.trim_end().strip_suffix(':')?;
        let (name, hash) = rest.rsplit_once(" with ").unwrap_or((rest, ""));
        let (function, hash) = hash.split_once(' ').unwrap_or_default();
        let stage = Stage::from_shader_db_name(stage)?;
        Some(Self {
            prefix: Prefix::like(prefix),
            stage,
            name,
            hash,
            is_before_26: function != "blake3",
        })
    }
}

impl Listing {
    /// Its lines as the log has them.
    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        text_of(&self.text)
    }

    /// Assembles it. One that is damaged or cut off is an error.
    pub fn read(&self, profile: &'static Profile) -> Result<LoggedShader, InputError> {
        let text = self.text();
        let text = pasted::plain(&text);
        let mut lines = text.lines();
        let error = |message: String| InputError::at_line(self.first_line, message);
        let heading = lines.next().and_then(Heading::parse);
        let heading = heading.ok_or_else(|| {
            error("the heading of this listing is cut off, or names an unknown stage".into())
        })?;
        let cut_off = || {
            error(format!(
                "the listing of {} is cut off",
                heading.name.escape_debug()
            ))
        };
        if !text.contains(scan::LAST_COUNTERS) {
            return Err(cut_off());
        }

        let mut assembler = Assembler::new(profile);
        let mut is_closed = false;
        for (line, number) in lines.zip(self.first_line + 1..) {
            let Some(line) = heading.prefix.strip(line).map(str::trim_ascii) else {
                continue;
            };
            is_closed = assembler.is_past_the_code() && !line.starts_with(';');
            if is_closed {
                break;
            }
            assembler.logged_line(number, line)?;
        }
        let reported = assembler.reported().to_vec();
        let mut shader = assembler.finish()?;
        let has = |counter| reported.iter().any(|(name, _)| name == counter);
        // The line on the preamble comes last, and the oldest releases have none.
        let has_preamble = || {
            shader
                .instructions
                .iter()
                .any(|instruction| instruction.opcode == Opcode::Shps)
        };
        let lacks_preamble_line =
            !is_closed && !has("early-preamble") && has("last-helper") && has_preamble();
        if !has("(sy)") || lacks_preamble_line {
            return Err(cut_off());
        }
        shader.stage = Some(heading.stage);
        shader.directives.kill_may_be_demote = self.stores.demotes;
        if shader.directives.output_masks_are_guesses {
            self.stores
                .apply(heading.stage, heading.name, &mut shader.directives);
        }
        if heading.is_before_26 {
            let aliases = shader
                .instructions
                .iter_mut()
                .filter(|at| matches!(at.opcode, Opcode::AliasTex | Opcode::AliasRt));
            for alias in aliases {
                alias.flags |= Flags::OLD_ALIAS;
            }
        }
        Ok(LoggedShader {
            name: heading.name.into(),
            hash: heading.hash.into(),
            shader,
            reported,
        })
    }
}
