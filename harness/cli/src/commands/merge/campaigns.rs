//! Joins the folders of a campaign's shards into what one run would have left.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::empty_shard;
use crate::commands::fuzz::state::State;
use crate::evidence::listing_beside;
use crate::failure::{Failure, Result};
use crate::files;
use crate::output::tell;
use crate::verdict::Exit;

pub(super) fn merge(folders: &[PathBuf], out: &Path) -> Result<Exit> {
    let mut campaigns: BTreeMap<String, Vec<(&Path, State)>> = BTreeMap::new();
    for folder in folders {
        states_in(folder)?
            .into_iter()
            .for_each(|state| campaigns.entry(state.campaign.clone()).or_default().push((folder, state)));
    }
    campaigns.iter().try_for_each(|(name, shards)| check_whole(name, shards))?;
    let mut exit = Exit::Passed;
    for (name, shards) in campaigns {
        let mut merged = State::new(name, None);
        shards.iter().for_each(|(_, state)| merged.merge(state.clone()));
        for (folder, state) in &shards {
            let kept = state.groups.iter().filter(|(cause, group)| merged.groups[*cause].first == group.first);
            kept.into_iter()
                .try_for_each(|(_, group)| copy_finding(&folder.join(&group.file), &out.join(&group.file)))?;
        }
        merged.save(out)?;
        tell(format_args!("{}", merged.summary(out)));
        exit = exit.max(merged.exit());
        for (folder, _) in shards.iter().filter(|(_, state)| state.programs() == 0) {
            exit = exit.max(empty_shard(folder));
        }
    }
    Ok(exit)
}

fn states_in(folder: &Path) -> Result<Vec<State>> {
    let entries =
        fs::read_dir(folder).map_err(|error| Failure::Usage(format!("cannot read {}: {error}", folder.display())))?;
    let files = entries.flatten().filter(|entry| State::is_file_name(&entry.file_name().to_string_lossy()));
    let states = files.filter_map(|entry| State::load(&entry.path()).transpose()).collect::<Result<Vec<_>>>()?;
    if states.is_empty() { Err(Failure::Usage(format!("{} holds no campaign", folder.display()))) } else { Ok(states) }
}

/// A shard that is missing must not pass for one that found nothing.
fn check_whole(campaign: &str, shards: &[(&Path, State)]) -> Result<()> {
    let parts: Vec<_> = shards.iter().map(|(_, state)| state.shard.unwrap_or((1, 1))).collect();
    let expected: BTreeSet<_> = (1..=parts.len()).map(|part| (part, parts.len())).collect();
    if parts.iter().copied().collect::<BTreeSet<_>>() == expected {
        return Ok(());
    }
    let parts: Vec<_> = parts.iter().map(|(part, count)| format!("{part}/{count}")).collect();
    Err(Failure::Usage(format!("the campaign {campaign} needs each of its shards once, but has {}", parts.join(", "))))
}

fn copy_finding(from: &Path, to: &Path) -> Result<()> {
    let listings = listing_beside(from).zip(listing_beside(to)).filter(|(from, _)| from.exists());
    for (from, to) in listings.into_iter().chain([(from.to_owned(), to.to_owned())]) {
        let bytes =
            fs::read(&from).map_err(|error| Failure::Usage(format!("cannot read {}: {error}", from.display())))?;
        files::write(&to, |file| file.write_all(&bytes))?;
    }
    Ok(())
}
