//! The line with which a shard's output ends, and by which `merge` knows that none of it is missing.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::arguments::Shard;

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
        Self { end_of_shard: shard.index + 1, of: shard.count, lines }
    }

    pub fn parse(line: &str) -> Option<Self> {
        line.starts_with("{\"end_of_shard\"").then(|| serde_json::from_str(line).ok()).flatten()
    }
}

impl fmt::Display for ShardEnd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}
