//! Gives each operation of AFTER its partner in BEFORE.
//!
//! Operations are named in the order of the code. An operation's *class* stands for its function
//! and for the classes of the earlier operations that reach it, so equal classes mean equal values.
//! One whose class BEFORE lacks takes the class of the likeliest partner. That keeps one change
//! from making all that follows it look changed too. Values that come round a loop are compared
//! last, when every operation has its class.

use rustc_hash::{FxHashMap, FxHashSet};
use shadersim::influence::Aim;
use smallvec::SmallVec;

use crate::graph::{Graph, Origin, Reached, Role, digest};

/// How far from its expected place a likely partner is looked for, in operations.
const SEARCH_RADIUS: usize = 200;
/// What a likely partner must score.
const LEAST_LIKENESS: usize = 3;

/// How an operation of AFTER relates to BEFORE.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    /// Nothing depends on it.
    Dead,
    Same,
    Respelled,
    Changed,
}

/// One shader with a class for each operation.
pub(crate) struct Side {
    pub graph: Graph,
    pub classes: Vec<u64>,
}

/// Two shaders, lined up by value.
pub struct Alignment {
    pub(crate) before: Side,
    pub(crate) after: Side,
    /// For each operation of AFTER. Several may have one partner, as when a constant is made twice.
    pub(crate) partners: Vec<Option<usize>>,
    pub(crate) kinds: Vec<Kind>,
    /// For each operation of AFTER, whether BEFORE has one that is spelled alike.
    is_spelled: Vec<bool>,
}

impl Side {
    fn unnamed(graph: Graph) -> Self {
        Self {
            classes: Vec::with_capacity(graph.ops.len()),
            graph,
        }
    }

    /// Stands for the values that reach an operand, of the operations that are named so far.
    fn name_of(&self, operand: &Reached) -> u64 {
        let origins = operand.origins().unwrap_or_default();
        let name = |&(origin, is_swapped): &(Origin, bool)| match origin {
            // Two merges of equal values may differ in the paths on which those arrive.
            Origin::Op(op) if origins.len() > 1 => Some(digest((
                self.classes.get(op)?,
                self.graph.region_of(op),
                is_swapped,
            ))),
            Origin::Op(op) => Some(digest((self.classes.get(op)?, is_swapped))),
            _ => Some(digest((origin, is_swapped))),
        };
        let mut names: SmallVec<[u64; 4]> = origins.iter().filter_map(name).collect();
        names.sort_unstable();
        names.dedup();
        digest(names)
    }

    fn operand_names(&self, op: usize) -> SmallVec<[u64; 4]> {
        self.graph.operands[op]
            .iter()
            .map(|operand| self.name_of(operand))
            .collect()
    }

    /// All copies of one value are alike, however they are made.
    fn value_of(&self, op: usize, operands: &[u64]) -> u64 {
        let own = &self.graph.ops[op];
        let target = own.target.and_then(|target| self.graph.regions.get(target));
        digest((
            (own.role != Role::Copy).then_some(own.key),
            target,
            operands,
        ))
    }

    /// Stands for an operation with its registers, in its part of the code.
    fn spelling_of(&self, op: usize) -> u64 {
        let own = &self.graph.ops[op];
        digest((own.key, &own.reads, &own.writes, self.graph.region_of(op)))
    }

    /// For each region, a digest of its operations' spellings in their order.
    fn spelled_regions(&self) -> FxHashMap<usize, u64> {
        let mut regions = FxHashMap::default();
        for op in 0..self.graph.ops.len() {
            let region: &mut u64 = regions.entry(self.graph.region_of(op)).or_default();
            *region = digest((*region, self.spelling_of(op)));
        }
        regions
    }

    /// For each operation, a digest of the functions that read its result.
    fn uses(&self) -> Vec<u64> {
        let mut uses = vec![0_u64; self.graph.ops.len()];
        for (reader, operands) in self.graph.ops.iter().zip(&self.graph.operands) {
            for (position, operand) in operands
                .iter()
                .enumerate()
                .filter(|_| reader.role != Role::Copy)
            {
                for &(origin, _) in operand.origins().unwrap_or_default() {
                    if let Origin::Op(op) = origin {
                        uses[op] = uses[op].wrapping_add(digest((reader.key, position)));
                    }
                }
            }
        }
        uses
    }
}

/// The search for partners.
struct Matching<'a> {
    before: &'a Side,
    /// The names of each operation's operands, as they were when it was named.
    operands: Vec<SmallVec<[u64; 4]>>,
    members: FxHashMap<u64, Vec<usize>>,
    uses: [Vec<u64>; 2],
    is_taken: Vec<bool>,
    /// Where the next partner is expected.
    next: usize,
}

impl Matching<'_> {
    fn partner_of(
        &mut self,
        after: &Side,
        op: usize,
        operands: &[u64],
        class: u64,
    ) -> Option<usize> {
        let partner = self
            .equal_partner(after, op, class)
            .or_else(|| self.likely_partner(after, op, operands))?;
        self.is_taken[partner] = true;
        if after.graph.ops[op].role != Role::Copy && after.graph.ops[op].literal.is_none() {
            self.next = partner + 1;
        }
        Some(partner)
    }

    fn equal_partner(&self, after: &Side, op: usize, class: u64) -> Option<usize> {
        let members = self.members.get(&class)?;
        let middle = members.partition_point(|&member| member < self.next);
        let near = &members
            [middle.saturating_sub(SEARCH_RADIUS)..members.len().min(middle + SEARCH_RADIUS)];
        near.iter().copied().min_by_key(|&member| {
            let is_elsewhere = self.before.graph.region_of(member) != after.graph.region_of(op);
            let is_used_otherwise = self.uses[0][member] != self.uses[1][op];
            (
                self.is_taken[member],
                is_elsewhere,
                is_used_otherwise,
                member.abs_diff(self.next),
            )
        })
    }

    fn likely_partner(&self, after: &Side, op: usize, operands: &[u64]) -> Option<usize> {
        let own = &after.graph.ops[op];
        if own.role == Role::Copy {
            return None;
        }
        let likeness = |other: usize| {
            let theirs = &self.before.graph.ops[other];
            let shared = operands
                .iter()
                .zip(&self.operands[other])
                .filter(|(own, theirs)| own == theirs);
            let has_same_uses = self.uses[0][other] == self.uses[1][op];
            2 * usize::from(own.key == theirs.key)
                + 2 * usize::from(has_same_uses)
                + shared.count().min(3)
                + usize::from(own.writes == theirs.writes)
        };
        let end = self.is_taken.len().min(self.next + SEARCH_RADIUS);
        let near = self.next.saturating_sub(SEARCH_RADIUS)..end;
        let candidates = near.filter(|&other| {
            !self.is_taken[other] && self.before.graph.ops[other].role == own.role
        });
        let best = candidates.max_by_key(|&other| {
            (
                likeness(other),
                std::cmp::Reverse(other.abs_diff(self.next)),
            )
        })?;
        (likeness(best) >= LEAST_LIKENESS).then_some(best)
    }
}

impl Alignment {
    /// Lines two shaders up.
    pub fn of(before: Graph, after: Graph) -> Self {
        let mut before = Side::unnamed(before);
        let mut after = Side::unnamed(after);
        let mut operands = Vec::new();
        let mut members: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
        for op in 0..before.graph.ops.len() {
            operands.push(before.operand_names(op));
            let class = before.value_of(op, &operands[op]);
            before.classes.push(class);
            members.entry(class).or_default().push(op);
        }

        let mut matching = Matching {
            before: &before,
            operands,
            members,
            uses: [before.uses(), after.uses()],
            is_taken: vec![false; before.graph.ops.len()],
            next: 0,
        };
        let mut partners = Vec::new();
        for op in 0..after.graph.ops.len() {
            let operands = after.operand_names(op);
            let class = after.value_of(op, &operands);
            let partner = matching.partner_of(&after, op, &operands, class);
            after
                .classes
                .push(partner.map_or(class, |partner| before.classes[partner]));
            partners.push(partner);
        }
        let is_spelled = is_spelled_in(&after, &before);
        let kinds = kinds(&before, &after, &is_spelled);
        Self {
            before,
            after,
            partners,
            kinds,
            is_spelled,
        }
    }

    /// What runs must do to AFTER before they can be said to have tested the change.
    pub fn aim(&self) -> Aim {
        let graph = &self.after.graph;
        let mut aim = Aim::default();
        for (op, &kind) in graph.ops.iter().zip(&self.kinds) {
            match (kind, op.part) {
                (Kind::Dead | Kind::Same, _) => {}
                (Kind::Changed, Some(part)) => drop(aim.to_matter.insert(part, op.instruction)),
                (Kind::Changed | Kind::Respelled, _) => drop(aim.to_run.insert(op.instruction)),
            }
        }
        // What was only taken out has no instruction to aim at, so its surroundings must run.
        let thinned = self.thinned_regions();
        let surroundings =
            (0..graph.ops.len()).filter(|&op| thinned.contains(&graph.region_of(op)));
        aim.to_run
            .extend(surroundings.map(|op| graph.ops[op].instruction));
        aim
    }

    /// The regions in which BEFORE has a live operation that nothing of AFTER stands for.
    fn thinned_regions(&self) -> FxHashSet<usize> {
        let mut is_kept = is_spelled_in(&self.before, &self.after);
        for &partner in self.partners.iter().flatten() {
            is_kept[partner] = true;
        }
        let is_live = self.before.graph.live_ops();
        let lost = (0..is_kept.len()).filter(|&op| is_live[op] && !is_kept[op]);
        lost.map(|op| self.before.graph.region_of(op)).collect()
    }

    /// Whether an instruction of AFTER computes something that BEFORE does not.
    pub fn is_changed(&self, instruction: usize) -> bool {
        self.kind_of(instruction) == Kind::Changed
    }

    /// Whether an instruction of AFTER names other registers than any of BEFORE's, or is new.
    pub fn is_edited(&self, instruction: usize) -> bool {
        self.after
            .graph
            .ops_of(instruction)
            .any(|op| !self.is_spelled[op])
    }

    pub(crate) fn kind_of(&self, instruction: usize) -> Kind {
        let kinds = self
            .after
            .graph
            .ops_of(instruction)
            .map(|op| self.kinds[op]);
        kinds.max().unwrap_or(Kind::Dead)
    }

    /// Whether an instruction of AFTER is one of BEFORE, as far as that can be told. One that has
    /// no operation, such as `prede`, is known only by its part of the code.
    pub fn corresponds(&self, before: usize, after: usize) -> bool {
        let [old, new] = [&self.before.graph, &self.after.graph];
        let are_idle = old.ops_of(before).is_empty() && new.ops_of(after).is_empty();
        let has_class_of = |op: usize| {
            old.ops_of(before)
                .any(|other| self.before.classes[other] == self.after.classes[op])
        };
        are_idle && old.regions.get(before) == new.regions.get(after)
            || new.ops_of(after).any(has_class_of)
    }

    /// The instructions of BEFORE that do some of what one of AFTER does, with repeats.
    pub(crate) fn partners_of(&self, instruction: usize) -> impl Iterator<Item = usize> {
        let partners = self
            .after
            .graph
            .ops_of(instruction)
            .filter_map(|op| self.partners[op]);
        partners.map(|partner| self.before.graph.ops[partner].instruction)
    }
}

/// For each operation of one side, whether the other has one that is spelled alike. Each of the
/// other's serves once.
fn is_spelled_in(own: &Side, other: &Side) -> Vec<bool> {
    let mut unused: FxHashMap<u64, usize> = FxHashMap::default();
    for op in 0..other.graph.ops.len() {
        *unused.entry(other.spelling_of(op)).or_default() += 1;
    }
    let take = |op| {
        let count = unused.entry(own.spelling_of(op)).or_default();
        std::mem::replace(count, count.saturating_sub(1)) > 0
    };
    (0..own.graph.ops.len()).map(take).collect()
}

fn kinds(before: &Side, after: &Side, is_spelled: &[bool]) -> Vec<Kind> {
    let whole_value = |side: &Side, op| side.value_of(op, &side.operand_names(op));
    let old_values: FxHashSet<_> = (0..before.graph.ops.len())
        .map(|op| whole_value(before, op))
        .collect();

    let is_live = after.graph.live_ops();
    let regions = [before, after].map(Side::spelled_regions);
    let kind = |op: usize| {
        let own = &after.graph.ops[op];
        let is_unknown = own.is_fragile
            || after.graph.operands[op]
                .iter()
                .any(|operand| operand.origins().is_none());
        // Where the graph does not know what an operation depends on, any neighbour may have
        // changed it.
        let region = after.graph.region_of(op);
        let is_disturbed = is_unknown && regions[0].get(&region) != regions[1].get(&region);
        // What a wrong copy does shows in the operation that reads it.
        let is_changed = own.role != Role::Copy
            && (is_disturbed || !old_values.contains(&whole_value(after, op)));
        if !is_live[op] {
            Kind::Dead
        } else if is_changed {
            Kind::Changed
        } else if is_spelled[op] {
            Kind::Same
        } else {
            Kind::Respelled
        }
    };
    (0..after.graph.ops.len()).map(kind).collect()
}
