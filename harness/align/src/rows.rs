//! Two listings side by side, with instructions that compute the same value on one row.

use serde::{Deserialize, Serialize};
use shadersim::BoundShader;

use crate::alignment::{Alignment, Kind};

/// One instruction of a listing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Line {
    /// From 0.
    pub index: usize,
    /// As the disassembly has it.
    pub text: String,
}

/// How the two sides of a row compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Likeness {
    /// They read the same.
    Equal,
    /// They compute the same value, with other registers or flags.
    Renamed,
    /// AFTER computes something else.
    Changed,
    /// Only AFTER has it.
    Added,
    /// Only BEFORE has it.
    Removed,
}

/// One row. The rows follow the order of AFTER.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Row {
    pub before: Option<Line>,
    pub after: Option<Line>,
    pub likeness: Likeness,
}

impl Likeness {
    /// Its sign between the two columns.
    pub fn sign(self) -> char {
        match self {
            Self::Equal => ' ',
            Self::Renamed => '~',
            Self::Changed => '!',
            Self::Added => '+',
            Self::Removed => '-',
        }
    }
}

impl Row {
    /// Whether it holds this instruction of AFTER.
    pub fn shows(&self, instruction: usize) -> bool {
        self.after
            .as_ref()
            .is_some_and(|line| line.index == instruction)
    }
}

/// The instructions of a shader, less the padding at its end.
fn lines_of(shader: &BoundShader) -> Vec<Line> {
    let count = (0..shader.instruction_count())
        .rfind(|&index| !shader.is_padding(index))
        .map_or(0, |last| last + 1);
    let line = |(index, text): (usize, &str)| Line {
        index,
        text: text.trim().to_owned(),
    };
    shader
        .listing()
        .instructions()
        .enumerate()
        .take(count)
        .map(line)
        .collect()
}

impl Alignment {
    /// The listings of the shaders that were aligned.
    pub fn rows(&self, before: &BoundShader, after: &BoundShader) -> Vec<Row> {
        let old = lines_of(before);
        let new = lines_of(after);
        let beside = self.beside(old.len(), new.len());
        let mut is_shown = vec![false; old.len()];
        for &index in beside.iter().flatten() {
            is_shown[index] = true;
        }
        let removed_from = |first: usize| {
            let gone = (first..old.len()).take_while(|&index| !is_shown[index]);
            gone.map(|index| Row {
                before: Some(old[index].clone()),
                after: None,
                likeness: Likeness::Removed,
            })
        };

        let mut rows = Vec::from_iter(removed_from(0));
        for (line, partner) in new.into_iter().zip(beside) {
            let before = partner.map(|index| old[index].clone());
            let likeness = match &before {
                None => Likeness::Added,
                Some(_) if self.kind_of(line.index) == Kind::Changed => Likeness::Changed,
                Some(before) if before.text == line.text => Likeness::Equal,
                Some(_) => Likeness::Renamed,
            };
            rows.push(Row {
                before,
                after: Some(line),
                likeness,
            });
            rows.extend(
                partner
                    .into_iter()
                    .flat_map(|index| removed_from(index + 1)),
            );
        }
        rows
    }

    /// For each instruction of AFTER, the one of BEFORE that stands beside it. None stands twice.
    fn beside(&self, old_count: usize, new_count: usize) -> Vec<Option<usize>> {
        let mut is_taken = vec![false; old_count];
        let mut beside = vec![None; new_count];
        for (instruction, partner) in beside.iter_mut().enumerate() {
            let partners = Vec::from_iter(self.partners_of(instruction));
            let free = partners
                .iter()
                .filter(|&&index| is_taken.get(index) == Some(&false));
            let votes = |index: usize| partners.iter().filter(|&&other| other == index).count();
            *partner = free.copied().max_by_key(|&index| votes(index));
            if let Some(index) = *partner {
                is_taken[index] = true;
            }
        }
        // Nops and wrong copies have no value in common, so they pair up by following partners.
        let mut next = 0;
        for (instruction, partner) in beside.iter_mut().enumerate() {
            let is_alike = || {
                self.after.graph.ops_of(instruction).len() == self.before.graph.ops_of(next).len()
            };
            if partner.is_none() && is_taken.get(next) == Some(&false) && is_alike() {
                is_taken[next] = true;
                *partner = Some(next);
            }
            next = partner.map_or(next, |index| index + 1);
        }
        beside
    }
}
