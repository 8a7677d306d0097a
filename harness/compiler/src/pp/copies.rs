//! Removes moves, by letting a reader take the move's source or a writer its destination.
//!
//! Both act only on a variable that one block has to itself, and neither changes the order of
//! operations.

use shadersim::pp::{Modifier, Op};
use smallvec::SmallVec;

use super::ir::*;
use super::legalize::Fetches;
use crate::plant::pp as bug;

/// An operation, by its block and its place there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Position {
    block: usize,
    index: usize,
}

/// Removes the operations whose variable nothing reads: comparisons that their user has made anew,
/// for instance.
pub fn remove_unread(code: &mut Code) {
    let mut readers = vec![0u32; code.homes.len()];
    for (slice, _) in code.operations().flat_map(Operation::reads) {
        readers[slice.variable.index()] += 1;
    }
    for block in code.blocks.iter_mut().rev() {
        block.reverse();
        block.retain(|operation| {
            let is_unread = operation
                .dest
                .is_some_and(|dest| readers[dest.variable.index()] == 0);
            if is_unread {
                for (slice, _) in &operation.reads() {
                    readers[slice.variable.index()] -= 1;
                }
            }
            !is_unread
        });
        block.reverse();
    }
}

/// Lets the only user of a texel read it from `^texture`.
pub fn forward_texels(code: &mut Code) {
    remove_moves(code, |editor, position| editor.forward_texel(position));
}

/// Lets operations write straight to where their result is moved. Moves to outputs go only if
/// `outputs_too`.
pub fn coalesce(code: &mut Code, outputs_too: bool) {
    let stops = code
        .operations()
        .filter(|operation| operation.kind == Kind::Stop && !outputs_too);
    let kept: Vec<Variable> = stops.flat_map(Operation::pinned).collect();
    remove_moves(code, |editor, position| {
        editor
            .at(position)
            .dest
            .filter(|dest| !kept.contains(&dest.variable))?;
        editor.coalesce(position)
    });
}

/// Offers each move to `replace`, which returns `Some` if it has made the move needless.
fn remove_moves(code: &mut Code, replace: impl Fn(&mut Editor, Position) -> Option<()>) {
    let mut mentions = vec![SmallVec::new(); code.homes.len()];
    for (id, block) in code.blocks.iter().enumerate() {
        for (index, operation) in block.iter().enumerate() {
            for slice in operation.slices() {
                mention(
                    &mut mentions[slice.variable.index()],
                    Position { block: id, index },
                );
            }
        }
    }
    let mut editor = Editor { code, mentions };
    for id in 0..editor.code.blocks.len() {
        let mut is_needed = Vec::new();
        for index in 0..editor.code.blocks[id].len() {
            let is_move = editor.at(Position { block: id, index }).kind == Kind::Alu(Op::Mov);
            is_needed
                .push(!is_move || replace(&mut editor, Position { block: id, index }).is_none());
        }
        let mut is_needed = is_needed.into_iter();
        editor.code.blocks[id].retain(|_| is_needed.next() == Some(true));
    }
}

type Mentions = SmallVec<[Position; 3]>;

fn mention(mentions: &mut Mentions, position: Position) {
    if let Err(place) = mentions.binary_search(&position) {
        mentions.insert(place, position);
    }
}

struct Editor<'a> {
    code: &'a mut Code,
    /// By variable: the operations that read or write it, in order. Those of finished blocks are
    /// out of date.
    mentions: Vec<Mentions>,
}

impl Editor<'_> {
    fn at(&self, position: Position) -> &Operation {
        let Position { block, index } = position;
        &self.code.blocks[block][index]
    }

    /// The operations from `first` to `last` that mention a variable.
    fn mentions_within(
        &self,
        variable: Variable,
        first: Position,
        last: Position,
    ) -> impl Iterator<Item = Position> {
        let all = &self.mentions[variable.index()];
        all[all.partition_point(|&it| it < first)..]
            .iter()
            .copied()
            .take_while(move |&it| it <= last)
    }

    fn writes(&self, position: Position, slice: Slice) -> bool {
        self.at(position)
            .dest
            .is_some_and(|dest| dest.overlaps(slice))
    }

    fn reads(&self, position: Position, slice: Slice) -> bool {
        self.at(position)
            .reads()
            .iter()
            .any(|(read, _)| read.overlaps(slice))
    }

    fn forward_texel(&mut self, position: Position) -> Option<()> {
        let mov = self.at(position);
        let dest = mov.dest?;
        let texel @ Origin::Texel(_) = mov.args[0].origin else {
            return None;
        };
        let [first, user] = self.mentions[dest.variable.index()][..] else {
            return None;
        };
        let is_in_place = mov.args[0].is_plain()
            && mov.args[0].lanes == dest.lanes
            && mov.modifier == Modifier::None;
        if first != position
            || user.block != position.block
            || !is_in_place
            || !self.at(user).is_arithmetic()
        {
            return None;
        }
        let inputs = mov.reads();
        let is_changed = |&(input, _): &(Slice, Reader)| {
            self.mentions_within(input.variable, position, user)
                .any(|between| self.writes(between, input))
        };
        let mut changed = self.at(user).clone();
        for arg in changed
            .args
            .iter_mut()
            .filter(|arg| arg.origin == Origin::Variable(dest.variable))
        {
            *arg = Operand {
                origin: texel,
                neg: arg.neg && !bug::TEXEL_LOSES_SIGN.is_planted(),
                ..*arg
            };
        }
        if inputs.iter().any(is_changed)
            || changed
                .slices()
                .any(|slice| slice.variable == dest.variable)
        {
            return None;
        }
        Fetches::default().with_all(&changed, self.code)?;
        self.code.blocks[user.block][user.index] = changed;
        for (input, _) in inputs {
            self.mentions[input.variable.index()].retain(|it| *it != position);
            mention(&mut self.mentions[input.variable.index()], user);
        }
        Some(())
    }

    fn coalesce(&mut self, position: Position) -> Option<()> {
        let mov = self.at(position);
        let dest = mov.dest?;
        let source = mov.args[0].slice()?;
        let modifier = mov.modifier;
        let mentions = self.mentions[source.variable.index()].clone();
        let first = *mentions.first()?;
        let last = *mentions.last()?;
        let is_one_to_one = source.lanes.mask().count_ones() as usize == source.lanes.len();
        let is_local = first.block == position.block && last.block == position.block;
        if !mov.args[0].is_plain()
            || !is_one_to_one
            || !is_local
            || source.variable == dest.variable
        {
            return None;
        }
        let is_free = self
            .mentions_within(dest.variable, first, last)
            .filter(|&other| other != position)
            .all(|other| {
                let needs_old_value = first < other && other < position && self.reads(other, dest);
                !self.writes(other, dest)
                    && (!needs_old_value || bug::COALESCING_OVERLOOKS_READS.is_planted())
            });
        let others = || mentions.iter().copied().filter(|&other| other != position);
        if !is_free || !others().all(|other| self.can_redirect(other, position, source)) {
            return None;
        }

        let mut lanes = [0; 4];
        for (from, to) in source.lanes.into_iter().zip(dest.lanes) {
            lanes[usize::from(from)] = to;
        }
        let rename = |slice: Slice| {
            if slice.variable == source.variable {
                dest.variable.slice(slice.lanes.through(&lanes))
            } else {
                slice
            }
        };
        for other in others() {
            let operation = &mut self.code.blocks[other.block][other.index];
            if modifier != Modifier::None
                && operation
                    .dest
                    .is_some_and(|it| it.variable == source.variable)
            {
                operation.modifier = modifier;
            }
            operation.dest = operation.dest.map(rename);
            operation.map_reads(|slice, _| rename(slice));
            mention(&mut self.mentions[dest.variable.index()], other);
        }
        self.mentions[dest.variable.index()].retain(|it| *it != position);
        Some(())
    }

    /// Whether an operation that mentions a move's source could use the move's destination instead.
    fn can_redirect(&self, other: Position, mov: Position, source: Slice) -> bool {
        let operation = self.at(other);
        let written = self
            .at(other)
            .dest
            .filter(|it| it.variable == source.variable);
        let keeps_lanes = self
            .at(mov)
            .dest
            .is_some_and(|dest| dest.lanes == source.lanes);
        let takes_modifier = || {
            let is_unread =
                !self.reads(other, source) || bug::MODIFIER_REACHES_OTHER_READERS.is_planted();
            is_unread
                && (written.is_none()
                    || operation.is_arithmetic() && operation.modifier == Modifier::None)
        };
        written
            .is_none_or(|written| other < mov && written.lanes.mask() & !source.lanes.mask() == 0)
            && (keeps_lanes || operation.pinned().all(|pinned| pinned != source.variable))
            && (self.at(mov).modifier == Modifier::None || takes_modifier())
    }
}
