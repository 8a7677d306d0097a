//! A verdict in words, as it is printed and stored. Its fields are those of the JSON output.

use std::fmt;
use std::ops::AddAssign;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use shadersim::{Gpu, Stage};
use shadersim_input::Shard;

use super::{PlacedFinding, Status};
use crate::Samples;

/// One line of the output.
#[derive(Clone, Debug, Serialize)]
pub struct Record {
    pub path: String,
    /// Which of the input's shaders, if it has several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shader: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stage: Option<Stage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu: Option<Gpu>,
    pub status: Status,
    /// The failure that a hazard takes the place of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub also: Option<Status>,
    /// The reason for the status, where the findings do not give it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    pub findings: Vec<PlacedFinding>,
    /// Short texts that tell this mismatch from another, for a baseline.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub wrong: Vec<String>,
    /// What the input did not say.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub assumed: Vec<String>,
    /// Whether the baseline has it too, so that it fails no run.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub known: bool,
    /// Fields that only some commands have.
    #[serde(flatten)]
    pub details: serde_json::Map<String, serde_json::Value>,
}

impl Record {
    /// The path, and the shader's name where there is one.
    pub fn title(&self) -> String {
        title(&self.path, self.shader.as_deref())
    }

    /// One of the fields that only some commands have.
    pub fn detail<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        T::deserialize(self.details.get(name)?).ok()
    }

    /// How much was compared, if values were.
    pub fn extent(&self) -> Option<Extent> {
        let count =
            |of: &str, which: &str| Some(self.details.get(of)?.get(which)?.as_u64()? as usize);
        Some(Extent {
            samples: Samples {
                conclusive: count("samples", "conclusive")?,
                total: count("samples", "total")?,
            },
            executed: count("instructions", "executed")?,
            instructions: count("instructions", "total")?,
        })
    }
}

pub(crate) fn title(path: &str, shader: Option<&str>) -> String {
    match shader {
        Some(shader) => format!("{path} ({shader})"),
        None => path.to_owned(),
    }
}

/// How much a pass is worth.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extent {
    pub samples: Samples,
    /// The machine instructions that ran with a live lane.
    pub executed: usize,
    pub instructions: usize,
}

impl Extent {
    /// The percentage of the instructions that ran, unless there are none.
    pub fn share_executed(&self) -> Option<usize> {
        (100 * self.executed).checked_div(self.instructions)
    }

    pub(super) fn add_to(self, details: &mut serde_json::Map<String, serde_json::Value>) {
        details.insert(
            "samples".to_owned(),
            json!({ "conclusive": self.samples.conclusive, "total": self.samples.total }),
        );
        details.insert(
            "instructions".to_owned(),
            json!({ "executed": self.executed, "total": self.instructions }),
        );
    }
}

impl AddAssign for Extent {
    fn add_assign(&mut self, more: Self) {
        self.samples = [self.samples, more.samples].into_iter().sum();
        self.executed += more.executed;
        self.instructions += more.instructions;
    }
}

/// The line with which a shard's output ends, and by which `merge` knows that none of it is
/// missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShardEnd {
    /// From 1.
    pub end_of_shard: usize,
    pub of: usize,
    /// How many lines of results precede it.
    pub lines: usize,
}

impl ShardEnd {
    pub fn new(shard: Shard, lines: usize) -> Self {
        Self {
            end_of_shard: shard.index + 1,
            of: shard.count,
            lines,
        }
    }

    pub fn parse(line: &str) -> Option<Self> {
        line.starts_with("{\"end_of_shard\"")
            .then(|| serde_json::from_str(line).ok())
            .flatten()
    }
}

impl fmt::Display for ShardEnd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}
