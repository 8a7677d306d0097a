//! Between 64-bit words and [`Instruction`]s, both ways from the same tables in `isa/ir3`.
//!
//! Decoding is total: a word that no row explains becomes [`Opcode::Raw`]. It drops the bits that a
//! row ignores. Encoding is checked: it succeeds only if decoding the word gives the instruction
//! back.

mod bits;
mod common_forms;
mod descriptor;
mod field;
mod operand;
pub(super) mod place;
pub(super) mod table;

use std::sync::OnceLock;

use super::{Flags, Instruction, Kind, Opcode, Operand, Profile};
use common_forms::SOURCES;
use table::{ROWS, Row};

/// The decoder looks up rows by the bits from here up, which hold the category and most opcodes.
const INDEX_SHIFT: u32 = 53;
/// The decoder remembers one word for each value of a hash of this many bits.
const REMEMBERED_BITS: u32 = 8;

/// Why an instruction has no encoding.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct EncodeError(String);

impl Instruction {
    /// Decodes one word. If it means nothing on this GPU, the result is [`Opcode::Raw`].
    pub fn decode(profile: &Profile, word: u64) -> Self {
        let mut instruction = Self::new(Opcode::Raw);
        instruction.read(
            rows_by_top_bits(profile.generation),
            word,
            profile.generation,
        );
        instruction
    }

    /// Decodes each word. One of a rare form that the code has had before is copied.
    pub(super) fn decode_all(profile: &Profile, words: &[[u8; 8]]) -> Vec<Self> {
        let rows = rows_by_top_bits(profile.generation);
        let sources = &*SOURCES;
        let mut code = Vec::with_capacity(words.len());
        let mut last_with_hash = [u32::MAX; 1 << REMEMBERED_BITS];
        for (index, bytes) in words.iter().enumerate() {
            let word = u64::from_le_bytes(*bytes);
            code.push(const { Self::new(Opcode::Raw) });
            let instruction = &mut code[index];
            if let Some(row) = rows_for(word, rows).next()
                && let Some(form) = row.common_form
            {
                instruction.opcode = row.opcode;
                if form.decode(word, sources, instruction).is_some() {
                    continue;
                }
            }
            let hash = word.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - REMEMBERED_BITS);
            let earlier =
                std::mem::replace(&mut last_with_hash[hash as usize], index as u32) as usize;
            if words.get(earlier) == Some(bytes) {
                code[index] = code[earlier];
            } else {
                instruction.read(rows, word, profile.generation);
            }
        }
        code
    }

    /// Decodes in place, since to move what has just been written byte by byte stalls the host.
    fn read(&mut self, rows: &[Vec<&Row>], word: u64, generation: u8) {
        for row in rows_for(word, rows) {
            *self = Self {
                flags: flags_of(row, word),
                ..Self::new(row.opcode)
            };
            if row
                .fields
                .iter()
                .all(|field| field.decode(word, self, generation).is_some())
            {
                return;
            }
        }
        *self = Self::raw(word);
    }

    /// The instruction that stands for a word as it is.
    pub fn raw(word: u64) -> Self {
        let halves = [word as u32, (word >> 32) as u32].map(Operand::immediate);
        Self::with_operands(Opcode::Raw, Operand::NONE, halves)
    }

    /// The word that an [`Opcode::Raw`] stands for.
    pub fn raw_word(&self) -> Option<u64> {
        match (self.opcode, self.srcs[0].kind, self.srcs[1].kind) {
            (Opcode::Raw, Kind::Immediate(low), Kind::Immediate(high)) => {
                Some(u64::from(high) << 32 | u64::from(low))
            }
            _ => None,
        }
    }

    /// Encodes it, or says which part has no encoding. The widths of immediates need not be set.
    pub fn encode(&self, profile: &Profile) -> Result<u64, EncodeError> {
        self.raw_word()
            .map_or_else(|| Ok(self.settle(profile, 0)?.0), Ok)
    }

    /// Its word, and what that decodes to. `open_widths` has a bit for each operand whose width the
    /// encoding is to decide: bit N for source N, bit 4 for the destination.
    pub(super) fn settle(
        &self,
        profile: &Profile,
        open_widths: u8,
    ) -> Result<(u64, Self), EncodeError> {
        let name = self.opcode;
        let row = row_for(name, profile)
            .ok_or_else(|| EncodeError(format!("{} has no {name}", profile.name)))?;
        let unencodable = || EncodeError(format!("{name} cannot take such operands or suffixes"));
        let flags = row.flags.iter().fold(0, |word, &(bit, flag)| {
            word | u64::from(self.has(flag)) << bit
        });
        let fields = row
            .fields
            .iter()
            .try_fold(0, |word, field| Some(word | field.encode(self)?));
        let word = row.pattern | (flags ^ row.inverted) | fields.ok_or_else(unencodable)?;

        let decoded = Self::decode(profile, word);
        let mut wanted = *self;
        let operands = wanted.srcs.iter_mut().chain([&mut wanted.dst]);
        for (index, (operand, got)) in operands
            .zip(decoded.srcs.iter().chain([&decoded.dst]))
            .enumerate()
        {
            let has_no_width = matches!(
                operand.kind,
                Kind::Immediate(_) | Kind::Null(_) | Kind::ScalarPredicate(_)
            );
            if has_no_width || (open_widths >> index & 1 != 0 && !operand.half) {
                operand.half = got.half;
            }
        }
        if wanted == decoded {
            return Ok((word, decoded));
        }
        Err(describe_loss(&wanted, &decoded)
            .map_or_else(unencodable, |loss| EncodeError(format!("{name} {loss}"))))
    }
}

/// The row that encodes an opcode on a GPU.
pub(super) fn row_for(opcode: Opcode, profile: &Profile) -> Option<&'static Row> {
    table::rows_of(opcode)
        .iter()
        .copied()
        .find(|row| row.generations.contains(&profile.generation))
}

fn rows_by_top_bits(generation: u8) -> &'static [Vec<&'static Row>] {
    static INDICES: [OnceLock<Vec<Vec<&Row>>>; 9] = [const { OnceLock::new() }; 9];
    INDICES[usize::from(generation)].get_or_init(|| {
        let rows = ROWS
            .iter()
            .filter(|row| row.generations.contains(&generation));
        let fitting = |top: u64| {
            rows.clone().filter(move |row| {
                (top ^ row.pattern >> INDEX_SHIFT) & row.mask >> INDEX_SHIFT == 0
            })
        };
        (0..=u64::MAX >> INDEX_SHIFT)
            .map(|top| fitting(top).collect())
            .collect()
    })
}

/// The rows that fit a word, in the order in which they are tried.
#[inline(always)]
fn rows_for<'a>(word: u64, rows: &'a [Vec<&Row>]) -> impl Iterator<Item = &'a Row> {
    let candidates = rows[(word >> INDEX_SHIFT) as usize].iter().copied();
    candidates.filter(move |row| (word ^ row.pattern) & row.mask == 0)
}

#[inline(always)]
fn flags_of(row: &Row, word: u64) -> Flags {
    let flag_bits = word ^ row.inverted;
    let flags = row.flags.iter().fold(0, |flags, &(bit, flag)| {
        flags | (((flag_bits >> bit) as u32 & 1) * flag.bits())
    });
    Flags::from_bits_retain(flags)
}

/// Names the first part of `wanted` that did not survive encoding.
fn describe_loss(wanted: &Instruction, got: &Instruction) -> Option<String> {
    if wanted.opcode != got.opcode {
        return None;
    }
    let lost = wanted.flags - got.flags;
    if lost.contains(Flags::SS) {
        return Some("has no (ss) bit: put (ss)nop in front of it".into());
    }
    if let Some(flag) = lost.iter().find_map(super::text::template::spelling) {
        return Some(format!("cannot have {flag}"));
    }
    if wanted.repeat != got.repeat {
        return Some(format!("cannot have (rpt{})", wanted.repeat));
    }
    if wanted.nops != got.nops {
        return Some(format!(
            "cannot have (nop{}){}",
            wanted.nops,
            if wanted.repeat > 0 {
                " with a repeat"
            } else {
                ""
            }
        ));
    }
    let sources = wanted.srcs.iter().zip(&got.srcs);
    if let Some((wanted, got)) = sources
        .chain([(&wanted.dst, &got.dst)])
        .find(|(wanted, got)| wanted != got)
    {
        return Some(match (wanted.kind == got.kind, wanted.half == got.half) {
            (false, _) => format!("cannot take {wanted} there"),
            (true, false) => format!("needs {got} in place of {wanted}"),
            (true, true) => format!("cannot take those modifiers on {wanted}"),
        });
    }
    let numbers = |of: &Instruction| {
        [
            of.offset,
            of.count.into(),
            of.sampler.into(),
            of.texture.into(),
        ]
    };
    let mut pairs = ["offset", "count", "sampler", "texture"]
        .into_iter()
        .zip(numbers(wanted))
        .zip(numbers(got));
    pairs
        .find(|((_, wanted), got)| wanted != got)
        .map(|((what, wanted), _)| format!("cannot have the {what} {wanted}"))
}
