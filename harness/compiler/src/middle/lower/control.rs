//! Statements: branches, joins, loops and unrolling.
//!
//! A function that returns `bool` here says whether control can reach the end of what it lowered.

use shadersim_glsl::ir::{self, Precision, Statement, Type, ValueId, walk};

use super::variables::Cell;
use super::{Lanes, Lowering};
use crate::middle::{BlockId, Exit, Op, Src};

/// A loop that runs more often stays a loop.
const MAX_UNROLLED_ITERATIONS: usize = 32;

/// A path that is on its way to a join.
struct Path {
    block: BlockId,
    /// What it wrote since the paths parted, sorted.
    changes: Vec<(Cell, Src)>,
}

/// The ways out of a loop's body.
#[derive(Default)]
pub(super) struct LoopExits {
    /// The state of the variables that the breaks are relative to.
    break_mark: usize,
    breaks: Vec<Path>,
    /// Likewise for the continues: the start of the iteration.
    continue_mark: usize,
    continues: Vec<Path>,
    /// Whether this iteration passed a test for leaving whose outcome was known.
    is_counted: bool,
}

impl Lowering<'_> {
    pub(super) fn block(&mut self, block: &ir::Block) -> bool {
        block
            .iter()
            .all(|statement| !self.is_too_large() && self.statement(statement))
    }

    fn statement(&mut self, statement: &Statement) -> bool {
        match *statement {
            Statement::Let(value, ref expression) => {
                self.values[value.0 as usize] = self.expression(value, expression);
            }
            Statement::Store {
                variable,
                element,
                mask,
                value,
            } => self.store(variable, element, mask, &self.lanes(value)),
            Statement::StoreBuffer { address, value } => {
                let args = [
                    self.dynamic(address.block),
                    self.dynamic(address.offset),
                    self.vector(value),
                ];
                let block = address.block.constant;
                let offset = address.offset.constant;
                self.builder
                    .effect(Op::StoreBuffer { block, offset }, &args);
            }
            Statement::StoreImage {
                image,
                coordinate,
                value,
            } => {
                let args = [
                    self.dynamic(image),
                    self.vector(coordinate),
                    self.vector(value),
                ];
                self.builder.effect(Op::StoreImage(image.constant), &args);
            }
            Statement::If {
                condition,
                ref accept,
                ref reject,
            } => return self.branch(condition, accept, reject),
            Statement::Loop {
                ref body,
                ref continuing,
            } => return self.repeat(body, continuing),
            Statement::Break | Statement::Continue => {
                self.leave(*statement == Statement::Break);
                return false;
            }
            Statement::Discard => {
                let always = self.builder.constant(Type::BOOL, [1; 4]);
                self.builder.effect(Op::Discard, &[always]);
            }
            Statement::Barrier => self.builder.effect(Op::Barrier, &[]),
            Statement::MemoryBarrier => self.builder.effect(Op::MemoryBarrier, &[]),
            Statement::EmitVertex { .. } | Statement::EndPrimitive { .. } => {
                unreachable!("geometry shaders are refused before they are lowered")
            }
        }
        true
    }

    fn path(&self, mark: usize) -> Path {
        Path {
            block: self.builder.current(),
            changes: self.variables.changes(mark),
        }
    }

    fn leave(&mut self, is_break: bool) {
        let Some(mut exits) = self.loops.pop() else {
            return;
        };
        if is_break {
            exits.breaks.push(self.path(exits.break_mark));
        } else {
            exits.continues.push(self.path(exits.continue_mark));
        }
        self.loops.push(exits);
    }

    fn branch(&mut self, condition: ValueId, accept: &ir::Block, reject: &ir::Block) -> bool {
        let condition = self.vector(condition);
        if let Some(outcome) = self.builder.outcome(condition) {
            let (taken, skipped) = if outcome {
                (accept, reject)
            } else {
                (reject, accept)
            };
            if let (Some(Statement::Break), Some(exits)) = (skipped.last(), self.loops.last_mut()) {
                exits.is_counted = true;
            }
            return self.block(taken);
        }
        let head = self.builder.current();
        let mark = self.variables.mark();
        let mut paths = Vec::new();
        let [accept, reject] = [(accept, true), (reject, false)].map(|(statements, outcome)| {
            let arm = self.builder.open_arm(head, condition, outcome);
            if self.block(statements) {
                paths.push(self.path(mark));
            }
            self.variables.rewind(mark);
            arm
        });
        self.builder.close(
            head,
            Exit::Branch {
                condition,
                accept,
                reject,
            },
        );
        self.join(&paths)
    }

    /// Goes on where `paths` meet. The variables must be as they were when the paths parted.
    fn join(&mut self, paths: &[Path]) -> bool {
        let mut cells: Vec<Cell> = paths
            .iter()
            .flat_map(|path| &path.changes)
            .map(|change| change.0)
            .collect();
        cells.sort_unstable();
        cells.dedup();
        let held = |this: &Self, path: &Path, cell: Cell| match path
            .changes
            .binary_search_by_key(&cell, |c| c.0)
        {
            Ok(found) => path.changes[found].1,
            Err(_) => this.variables.get(cell),
        };
        cells.retain(|&cell| {
            let first = held(self, &paths[0], cell);
            let differs = paths.iter().any(|path| held(self, path, cell) != first);
            if !differs {
                self.variables.set(cell, first);
            }
            differs
        });
        match paths {
            [] => return false,
            [only] if only.block + 1 == self.builder.function.blocks.len() => {
                self.builder.resume(only.block);
            }
            _ => {
                let target = self.builder.function.blocks.len();
                for path in paths {
                    self.builder.resume(path.block);
                    self.jump(target, &cells, |this, cell| held(this, path, cell));
                }
                self.builder.open(paths.iter().map(|path| path.block));
                self.take_parameters(&cells);
            }
        }
        true
    }

    /// Splits sorted cells into those that share a parameter.
    fn groups<'c>(&self, cells: &'c [Cell]) -> impl Iterator<Item = &'c [Cell]> + use<'c> {
        let scalar = self.target.scalar;
        cells.chunk_by(move |a, b| !scalar && a / 4 == b / 4)
    }

    /// Ends the current block with a jump that passes what `cells` hold.
    fn jump(&mut self, target: BlockId, cells: &[Cell], held: impl Fn(&Self, Cell) -> Src) {
        let args = self.groups(cells).map(|group| {
            let lanes: Lanes = group.iter().map(|&cell| held(self, cell)).collect();
            self.builder.compose(
                self.shader
                    .variable(self.variables.owner(group[0]))
                    .ty
                    .scalar,
                &lanes,
            )
        });
        let exit = Exit::Jump {
            target,
            args: args.collect(),
        };
        self.builder.close(self.builder.current(), exit);
    }

    fn take_parameters(&mut self, cells: &[Cell]) {
        for group in self.groups(cells) {
            let variable = self.shader.variable(self.variables.owner(group[0]));
            let ty = variable.ty.with_lanes(group.len() as u8);
            let parameter = self
                .builder
                .parameter(ty, variable.precision == Precision::Medium);
            for (lane, &cell) in (0..).zip(group) {
                self.variables.set(cell, parameter.pick([lane]));
            }
        }
    }

    fn repeat(&mut self, body: &ir::Block, continuing: &ir::Block) -> bool {
        let mark = self.variables.mark();
        let exits = match self.unroll(body, continuing) {
            Some(exits) => exits,
            None => self.roll(body, continuing),
        };
        self.variables.rewind(mark);
        self.join(&exits.breaks)
    }

    /// Lowers one iteration. Returns whether another may follow.
    fn iterate(&mut self, exits: &mut LoopExits, body: &ir::Block, continuing: &ir::Block) -> bool {
        let start = self.variables.mark();
        self.loops.push(LoopExits {
            continue_mark: start,
            is_counted: false,
            ..std::mem::take(exits)
        });
        if self.block(body) {
            self.leave(false);
        }
        let continues = self
            .loops
            .last_mut()
            .map(|exits| std::mem::take(&mut exits.continues))
            .unwrap_or_default();
        self.variables.rewind(start);
        let goes_on = self.join(&continues) && self.block(continuing);
        *exits = self.loops.pop().unwrap_or_default();
        goes_on
    }

    /// Lowers one iteration after another until none is left, or else leaves no trace.
    fn unroll(&mut self, body: &ir::Block, continuing: &ir::Block) -> Option<LoopExits> {
        if self.rolled_loops.contains(&std::ptr::from_ref(body)) {
            return None;
        }
        let checkpoint = self.builder.checkpoint();
        let needs_memory = self.needs_memory.len();
        let mut exits = LoopExits {
            break_mark: self.variables.mark(),
            ..LoopExits::default()
        };
        for _ in 0..=MAX_UNROLLED_ITERATIONS {
            if !self.iterate(&mut exits, body, continuing) {
                return Some(exits);
            }
            if !exits.is_counted || self.builder.growth(&checkpoint) > self.target.unroll_limit {
                break;
            }
        }
        self.builder.roll_back(&checkpoint);
        self.variables.rewind(exits.break_mark);
        self.needs_memory.truncate(needs_memory);
        self.rolled_loops.insert(body);
        None
    }

    /// Lowers a loop as a loop.
    fn roll(&mut self, body: &ir::Block, continuing: &ir::Block) -> LoopExits {
        let mut exits = LoopExits {
            break_mark: self.variables.mark(),
            ..LoopExits::default()
        };
        let cells = self.written_cells([body, continuing]);
        let before = self.builder.current();
        let header = self.builder.function.blocks.len();
        self.jump(header, &cells, |this, cell| this.variables.get(cell));
        self.builder.open([before]);
        self.take_parameters(&cells);
        if self.iterate(&mut exits, body, continuing) {
            self.jump(header, &cells, |this, cell| this.variables.get(cell));
        }
        exits
    }

    /// The cells that these statements may write, sorted.
    fn written_cells(&self, blocks: [&ir::Block; 2]) -> Vec<Cell> {
        let mut cells = Vec::new();
        for block in blocks {
            walk(block, &mut |statement| {
                let Statement::Store {
                    variable,
                    element,
                    mask,
                    ..
                } = *statement
                else {
                    return;
                };
                let Some(first) = self.variables.first_cell(variable) else {
                    return;
                };
                let ir::Variable { length, ty, .. } = *self.shader.variable(variable);
                let known = element.constant.min(length - 1);
                for element in if element.dynamic.is_some() {
                    0..length
                } else {
                    known..known + 1
                } {
                    let lanes = (0..ty.lanes.into()).filter(|lane| mask & 1 << lane != 0);
                    cells.extend(lanes.map(|lane: usize| first + 4 * element as usize + lane));
                }
            });
        }
        cells.sort_unstable();
        cells.dedup();
        cells
    }
}
