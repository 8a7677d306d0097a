//! Joins the folders of a campaign's shards into what one run would have left.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use shadersim_judge::evidence::{listing_beside, write_listing_beside};
use shadersim_judge::files::{self, Kind};
use shadersim_judge::{Exit, Failure, Result};

use super::State;

/// Merges each campaign in some folders into `out`, tells how it stands, and returns the exit
/// status for them all.
pub fn merge(folders: &[PathBuf], out: &Path) -> Result<Exit> {
    let mut campaigns: BTreeMap<String, Vec<(&Path, State)>> = BTreeMap::new();
    for folder in folders {
        for state in states_in(folder)? {
            campaigns
                .entry(state.campaign.clone())
                .or_default()
                .push((folder, state));
        }
    }
    for (name, shards) in &campaigns {
        check_whole(name, shards)?;
    }
    let mut exit = Exit::Passed;
    for (name, shards) in campaigns {
        let merged = State::of_shards(name, &Vec::from_iter(shards.iter().map(|(_, state)| state)));
        let state = match State::load(&out.join(merged.file_name()))? {
            Some(present) if present.includes(&merged) && !merged.includes(&present) => {
                log::warn!(
                    "{} has gone on since these shards, and is left as it is",
                    out.display()
                );
                present
            }
            Some(present) if !merged.includes(&present) => {
                return Err(Failure::Usage(format!(
                    "{} has run programs that these shards have not; give another --out",
                    out.display()
                )));
            }
            _ => {
                copy_findings(&shards, &merged, out)?;
                merged.save(out)?;
                for (folder, shard) in &shards {
                    exit = exit.max(exit_for_shard(folder, shard));
                }
                merged
            }
        };
        log::info!("{}", state.summary(out));
        exit = exit.max(state.exit());
    }
    Ok(exit)
}

fn exit_for_shard(folder: &Path, shard: &State) -> Exit {
    if shard.unfinished {
        Exit::for_incomplete_shard(folder, "was stopped before its --count or --time")
    } else if shard.programs() == 0 {
        Exit::for_incomplete_shard(folder, "holds no result")
    } else {
        Exit::Passed
    }
}

/// For each cause, the finding of the shard that met it first.
fn copy_findings(shards: &[(&Path, State)], merged: &State, out: &Path) -> Result<()> {
    let read = |path: &Path| fs::read(path).map_err(|error| Failure::unreadable(path, error));
    for (folder, state) in shards {
        for (_, group) in state
            .groups
            .iter()
            .filter(|(cause, group)| merged.groups[*cause].first == group.first)
        {
            let from = folder.join(&group.file);
            let to = out.join(&group.file);
            let finding = read(&from)?;
            files::write(&to, Kind::Finding, |file| file.write_all(&finding))?;
            if let Some(listing) = listing_beside(&from).filter(|listing| listing.exists()) {
                write_listing_beside(&to, &read(&listing)?)?;
            }
        }
    }
    Ok(())
}

fn states_in(folder: &Path) -> Result<Vec<State>> {
    let entries = fs::read_dir(folder).map_err(|error| Failure::unreadable(folder, error))?;
    let files = entries
        .flatten()
        .filter(|entry| State::is_file_name(&entry.file_name().to_string_lossy()));
    let states = files
        .filter_map(|entry| State::load(&entry.path()).transpose())
        .collect::<Result<Vec<_>>>()?;
    if states.is_empty() {
        Err(Failure::Usage(format!(
            "{} holds no campaign",
            folder.display()
        )))
    } else {
        Ok(states)
    }
}

/// A shard that is missing must not pass for one that found nothing.
fn check_whole(campaign: &str, shards: &[(&Path, State)]) -> Result<()> {
    let parts: Vec<_> = shards
        .iter()
        .map(|(_, state)| state.shard.unwrap_or((1, 1)))
        .collect();
    let expected: BTreeSet<_> = (1..=parts.len()).map(|part| (part, parts.len())).collect();
    if parts.iter().copied().collect::<BTreeSet<_>>() == expected {
        return Ok(());
    }
    let parts: Vec<_> = parts
        .iter()
        .map(|(part, count)| format!("{part}/{count}"))
        .collect();
    Err(Failure::Usage(format!(
        "the campaign {campaign} needs each of its shards once, but has {}",
        parts.join(", ")
    )))
}
