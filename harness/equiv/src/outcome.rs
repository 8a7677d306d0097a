//! Why a pair is not proved.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::term::Term;

/// A kind of reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Obstacle {
    /// The two may compute different values, or store them in another order.
    OtherValue,
    /// Something that depends on the live lanes may run with others.
    OtherLanes,
    /// Their loops cannot be paired.
    OtherLoops,
    /// The state beside the code differs in more than its registers.
    OtherState,
    /// B lets lanes wait where its flags or its branch stack may not allow for that.
    UnmarkedJoin,
    /// An array is indexed without known bounds, and the two lay out their storage differently.
    UnboundedIndex,
    /// An instruction, or a use of one, has no known meaning.
    UnknownInstruction,
    /// The control flow has a shape that the prover does not follow.
    IrregularFlow,
    /// Nothing says what the results are.
    NoResults,
    /// The proof needs more work than one pair may take.
    WorkLimit,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OtherValue => "another value",
            Self::OtherLanes => "other live lanes",
            Self::OtherLoops => "other loops",
            Self::OtherState => "other state",
            Self::UnmarkedJoin => "lanes that may wait unmarked",
            Self::UnboundedIndex => "an index without known bounds",
            Self::UnknownInstruction => "an instruction without a known meaning",
            Self::IrregularFlow => "irregular control flow",
            Self::NoResults => "no known results",
            Self::WorkLimit => "the limit on work",
        })
    }
}

/// The first instruction of B at which the two sides part.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parting {
    /// From 0.
    pub index: usize,
    /// What A has there, in words.
    pub expected: String,
    /// What B has.
    pub found: String,
}

/// Why a pair is not proved. That is no finding: the two may still compute the same.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unproved {
    /// The kind of reason.
    pub obstacle: Obstacle,
    /// The reason, in words.
    pub reason: String,
    /// The instruction of B at which the proof has stopped, if no two values have parted.
    pub stop: Option<usize>,
    /// Absent unless two values have parted.
    pub parting: Option<Parting>,
}

impl Unproved {
    /// A reason that lies in no instruction.
    pub fn new(obstacle: Obstacle, reason: impl Into<String>) -> Self {
        Self {
            obstacle,
            reason: reason.into(),
            stop: None,
            parting: None,
        }
    }

    /// The first instruction of B that may go wrong, if one can be named.
    pub fn culprit(&self) -> Option<usize> {
        self.parting.as_ref().map(|it| it.index).or(self.stop)
    }
}

impl fmt::Display for Unproved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reason)?;
        if let Some(parting) = &self.parting {
            write!(
                f,
                "\nexpected {}\n   found {}",
                parting.expected, parting.found
            )?;
        }
        Ok(())
    }
}

/// What has stopped a proof.
#[derive(Debug)]
pub(crate) struct Gap {
    pub obstacle: Obstacle,
    pub reason: String,
    /// 0 for A and 1 for B, if it lies in one of them.
    pub side: Option<usize>,
    pub index: Option<usize>,
    /// A's term and B's, if they had to be equal.
    pub difference: Option<[Term; 2]>,
}

impl Gap {
    pub fn new(obstacle: Obstacle, reason: impl Into<String>) -> Self {
        Self {
            obstacle,
            reason: reason.into(),
            side: None,
            index: None,
            difference: None,
        }
    }

    pub fn flow(reason: &str) -> Self {
        Self::new(Obstacle::IrregularFlow, reason)
    }

    pub fn unknown(what: impl fmt::Display) -> Self {
        let reason = format!("the prover has no rule for {what}");
        Self::new(Obstacle::UnknownInstruction, reason)
    }

    pub fn state(reason: impl Into<String>) -> Self {
        Self::new(Obstacle::OtherState, reason)
    }

    pub fn at(mut self, index: usize) -> Self {
        self.index = self.index.or(Some(index));
        self
    }

    pub fn on(mut self, side: usize) -> Self {
        self.side = self.side.or(Some(side));
        self
    }
}

/// Fails unless A's term and B's are equal. `index` is the instruction of B that needs its own.
pub(crate) fn require_equal(terms: [Term; 2], what: &str, index: usize) -> Result<(), Gap> {
    if terms[0] == terms[1] {
        return Ok(());
    }
    Err(Gap {
        difference: Some(terms),
        ..Gap::new(Obstacle::OtherValue, format!("{what} may differ"))
            .on(1)
            .at(index)
    })
}
