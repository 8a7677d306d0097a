//! The account of every bit that the emulator reads, which `isa/fields.toml` keeps.
//!
//! Each bit of a register, packet or descriptor is honoured, harmless for a stated reason, or
//! refused. A job that sets a refused bit, or one that the table does not mention, is
//! `unsupported`: nothing is ignored in silence.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::Fault;

/// The work for which a register is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Use {
    Draw,
    /// A draw that has this stage.
    Tessellation,
    /// The same.
    Geometry,
    Dispatch,
    Blit,
    /// A clear by the resolve event.
    Clear,
}

/// Where a register is: everywhere the same, or on a6xx, a7xx and a8xx.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(untagged)]
enum Offsets {
    Same(u32),
    Moved([u32; 3]),
}

/// Some bits of each word, written as `0-3 7 2:8-15`: a range or a bit, after the number of a word
/// other than the first.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "String")]
struct Masks(Vec<u32>);

impl TryFrom<String> for Masks {
    type Error = std::num::ParseIntError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let mut masks = Vec::new();
        for field in text.split_whitespace() {
            let (word, bits) = field.split_once(':').unwrap_or(("0", field));
            let (low, high) = bits.split_once('-').unwrap_or((bits, bits));
            let word: usize = word.parse()?;
            masks.resize(masks.len().max(word + 1), 0);
            masks[word] |=
                u32::MAX << low.parse::<u32>()? & u32::MAX >> (31 - high.parse::<u32>()?);
        }
        Ok(Self(masks))
    }
}

impl Masks {
    fn of(&self, word: usize) -> u32 {
        self.0.get(word).copied().unwrap_or(0)
    }
}

/// A register, a packet or a descriptor.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Structure {
    name: String,
    /// For a register: when it is read, and where it is. An array has one place for each element.
    read_by: Option<Use>,
    #[serde(default)]
    at: Vec<Offsets>,
    #[serde(default)]
    honoured: Masks,
    /// Each with the reason.
    #[serde(default)]
    harmless: Vec<(Masks, String)>,
    /// Each with what it asks for.
    #[serde(default)]
    refused: Vec<(Masks, String)>,
}

#[derive(Deserialize)]
struct Table {
    structure: Vec<Structure>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    toml::from_str(include_str!("../../isa/fields.toml")).expect("isa/fields.toml is well formed")
});

static BY_NAME: LazyLock<FxHashMap<&str, &Structure>> = LazyLock::new(|| {
    TABLE
        .structure
        .iter()
        .map(|structure| (structure.name.as_str(), structure))
        .collect()
});

impl Structure {
    /// A word that the table says nothing of is one number or address, and is not checked.
    pub fn check(&self, words: &[u32]) -> Result<(), Fault> {
        let length = self
            .harmless
            .iter()
            .chain(&self.refused)
            .map(|(masks, _)| masks.0.len())
            .max()
            .unwrap_or(0);
        for (index, &word) in words
            .iter()
            .enumerate()
            .take(length.max(self.honoured.0.len()))
        {
            if let Some((_, what)) = self
                .refused
                .iter()
                .find(|(masks, _)| word & masks.of(index) != 0)
            {
                return Err(Fault::unsupported(what));
            }
            let accepted = self
                .harmless
                .iter()
                .fold(self.honoured.of(index), |all, (masks, _)| {
                    all | masks.of(index)
                });
            let is_described =
                accepted != 0 || self.refused.iter().any(|(masks, _)| masks.of(index) != 0);
            if is_described && word & !accepted != 0 {
                let bit = (word & !accepted).trailing_zeros();
                let place = if words.len() > 1 {
                    format!(" of word {index}")
                } else {
                    String::new()
                };
                return Err(Fault::unsupported(format!(
                    "bit {bit}{place} of {}, whose meaning is unknown",
                    self.name
                )));
            }
        }
        Ok(())
    }
}

/// Checks the words of a packet or descriptor. One that has no entry has no fields.
pub fn check(name: &str, words: &[u32]) -> Result<(), Fault> {
    match BY_NAME.get(name) {
        Some(structure) => structure.check(words),
        None => Ok(()),
    }
}

/// The Adreno registers that some work reads, each with its offsets.
pub fn registers(work: Use) -> impl Iterator<Item = (&'static Structure, [u32; 3])> {
    let read = TABLE
        .structure
        .iter()
        .filter(move |structure| structure.read_by == Some(work));
    read.flat_map(|structure| {
        structure.at.iter().map(move |&offsets| match offsets {
            Offsets::Same(offset) => (structure, [offset; 3]),
            Offsets::Moved(offsets) => (structure, offsets),
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_bit_has_two_fates() {
        for structure in &TABLE.structure {
            let others = structure
                .harmless
                .iter()
                .chain(&structure.refused)
                .map(|(masks, _)| masks);
            let mut taken = [0; 32];
            for masks in others.chain([&structure.honoured]) {
                for (taken, mask) in taken.iter_mut().zip(&masks.0) {
                    assert_eq!(*taken & mask, 0, "{}", structure.name);
                    *taken |= mask;
                }
            }
            assert_eq!(
                structure.read_by.is_some(),
                !structure.at.is_empty(),
                "{}",
                structure.name
            );
        }
    }

    #[test]
    fn a_refused_bit_and_an_unknown_one_are_named() {
        let refusal = |name, words: &[u32]| check(name, words).err().map(|fault| fault.to_string());
        assert_eq!(refusal("GRAS_CL_CNTL", &[1 << 7 | 1]), None);
        assert_eq!(
            refusal("GRAS_SU_CONSERVATIVE_RAS_CNTL", &[1]).unwrap(),
            "conservative rasterisation"
        );
        assert_eq!(
            refusal("GRAS_CL_CNTL", &[1 << 20]).unwrap(),
            "bit 20 of GRAS_CL_CNTL, whose meaning is unknown"
        );
        assert_eq!(
            refusal("A6XX_TEX_SAMP", &[0, 0, 1 << 6]).unwrap(),
            "bit 6 of word 2 of A6XX_TEX_SAMP, whose meaning is unknown"
        );
    }
}
