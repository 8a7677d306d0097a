//! How far a campaign has come. It is saved beside the findings, so that it can resume and shards can be merged.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fmt, fs, io};

use serde::{Deserialize, Serialize};
use shadersim_fuzz::campaign::{Coverage, Strand};

use crate::arguments::Shard;
use crate::failure::{Failure, Result};
use crate::files;
use crate::verdict::{Exit, Status};

const FORMAT: u32 = 1;
const PREFIX: &str = "campaign-";
const SUFFIX: &str = ".json";

/// The programs that fail for one cause.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Group {
    /// The number of the first, which is the one that is saved.
    pub first: u64,
    pub programs: u64,
    /// In the campaign's folder.
    pub file: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct State {
    format: u32,
    /// Stands for the GPU, the compiler, the seed and all else that decides the programs.
    pub campaign: String,
    /// K and N.
    pub shard: Option<(usize, usize)>,
    /// The campaign goes on from the program with this number.
    pub next: u64,
    pub statuses: BTreeMap<Status, u64>,
    /// By cause.
    pub groups: BTreeMap<String, Group>,
    pub coverage: Coverage,
    pub strands: BTreeMap<u64, Strand>,
}

impl State {
    pub fn new(campaign: String, shard: Option<Shard>) -> Self {
        let (statuses, groups, coverage, strands) = Default::default();
        let shard = shard.filter(|shard| shard.count > 1).map(|shard| (shard.index + 1, shard.count));
        Self { format: FORMAT, campaign, shard, next: 0, statuses, groups, coverage, strands }
    }

    /// Campaigns and shards can share a folder, since each has a file of its own.
    pub fn file_name(&self) -> String {
        let shard = self.shard.map_or(String::new(), |(part, count)| format!("-{part}-of-{count}"));
        format!("{PREFIX}{}{shard}{SUFFIX}", self.campaign)
    }

    pub fn is_file_name(name: &str) -> bool {
        name.starts_with(PREFIX) && name.ends_with(SUFFIX)
    }

    /// The state in a file, if there is such a file.
    pub fn load(path: &Path) -> Result<Option<Self>> {
        let unreadable = |why: String| Failure::Usage(format!("cannot read {}: {why}", path.display()));
        let text = match fs::read_to_string(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            text => text.map_err(|error| unreadable(error.to_string()))?,
        };
        let value: serde_json::Value = serde_json::from_str(&text).map_err(|error| unreadable(error.to_string()))?;
        if value["format"] != FORMAT {
            return Err(unreadable(format!(
                "it has format {}, and this shadersim reads only {FORMAT}",
                value["format"]
            )));
        }
        let state: Self = serde_json::from_value(value).map_err(|error| unreadable(error.to_string()))?;
        // The names come from a file, and must not lead out of the folder.
        let names: Vec<_> = state.groups.values().map(|group| &group.file).chain([&state.campaign]).collect();
        if let Some(name) = names.iter().find(|name| name.contains('/')) {
            return Err(unreadable(format!("`{name}` is no name of a file")));
        }
        Ok(Some(state))
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        files::write(&folder.join(self.file_name()), |file| Ok(serde_json::to_writer(file, self)?))
    }

    /// Adds another shard of the same campaign. The programs that only a slower shard had still to run are passed over.
    pub fn merge(&mut self, other: Self) {
        self.shard = None;
        self.next = self.next.max(other.next);
        other.statuses.into_iter().for_each(|(status, count)| *self.statuses.entry(status).or_default() += count);
        for (cause, theirs) in other.groups {
            let ours = self.groups.entry(cause).or_insert(Group { programs: 0, ..theirs.clone() });
            let programs = ours.programs + theirs.programs;
            *ours = Group { programs, ..if theirs.first < ours.first { theirs } else { ours.clone() } };
        }
        self.coverage.merge(other.coverage);
        self.strands.extend(other.strands);
    }

    pub fn programs(&self) -> u64 {
        self.statuses.values().sum()
    }

    /// A campaign in which nothing passed has shown nothing.
    pub fn exit(&self) -> Exit {
        self.statuses.keys().filter_map(|status| status.exit()).max().unwrap_or(Exit::Unjudged)
    }

    /// The findings, whose files are in `folder`, and the totals.
    pub fn summary(&self, folder: &Path) -> impl fmt::Display {
        let mut lines = Vec::new();
        for (cause, Group { programs, file, .. }) in &self.groups {
            lines.push(format!("{programs:>7} x {cause}\n          {}", folder.join(file).display()));
        }
        let statuses: Vec<_> =
            self.statuses.iter().map(|(status, count)| format!("{count} {}", status.name())).collect();
        lines.push(format!("coverage: {}", self.coverage));
        lines.push(format!("{} programs, {} findings: {}", self.programs(), self.groups.len(), statuses.join(", ")));
        lines.join("\n")
    }
}
