//! Strings the preamble and the blocks together with branches, and sets the marks that depend on
//! the final order.
//!
//! A wave runs the lanes at the lowest address first. The blocks keep the middle's order, so lanes
//! that part at a branch meet again where the source says.

use shadersim::ir3::{Flags, Instruction, Modifiers, Opcode, Operand, Profile};
use shadersim_glsl::Stage;

use super::code::{BlockId, Code, Exit, Instr};

/// One instruction, with no flag or nop for timing yet.
#[derive(Clone, Debug)]
pub struct Line {
    pub instr: Instr,
    /// The line that it may branch to.
    pub target: Option<usize>,
    /// Whether it is a branch that only killed lanes take.
    pub is_kill_exit: bool,
}

pub fn lay_out(preamble: Option<&Code>, main: &Code, profile: &Profile, stage: Stage) -> Vec<Line> {
    let mut lines = Lines {
        lines: Vec::new(),
        profile,
        stage,
    };
    if let Some(preamble) = preamble {
        // One lane of one wave gets past these two.
        for opcode in [Opcode::Shps, Opcode::Getone] {
            lines.push(Instr::of(opcode));
        }
        lines.body(&preamble.blocks[0].body, false);
        let start = lines.lines.len();
        for line in &mut lines.lines[..2] {
            line.target = Some(start);
        }
    }
    lines.main(main);
    let mut lines = lines.lines;
    if let Some(last) = lines.iter_mut().rfind(|line| line.instr.fetches_varying()) {
        last.instr.machine.flags |= Flags::EI;
    }
    lines
}

/// For each block, where lanes that enter it first have something to do.
fn destinations(code: &Code) -> Vec<BlockId> {
    let mut destinations: Vec<BlockId> = (0..code.blocks.len()).collect();
    let mut is_header = vec![false; code.blocks.len()];
    for (id, block) in code.blocks.iter().enumerate().rev() {
        match block.exit {
            Exit::Jump { target, .. } if target <= id => is_header[target] = true,
            Exit::Jump { target, .. } if block.body.is_empty() && !is_header[id] => {
                destinations[id] = destinations[target];
            }
            _ => {}
        }
    }
    destinations
}

struct Lines<'a> {
    lines: Vec<Line>,
    profile: &'a Profile,
    stage: Stage,
}

impl Lines<'_> {
    fn push(&mut self, instr: Instr) {
        self.lines.push(Line {
            instr,
            target: None,
            is_kill_exit: false,
        });
    }

    /// Until the end of [`Lines::main`], the target is a block.
    fn branch(&mut self, predicate: Option<Operand>, target: BlockId) {
        let opcode = if predicate.is_some() {
            Opcode::Br
        } else {
            Opcode::Jump
        };
        let instr = Instr::new(Instruction::with_operands(
            opcode,
            Operand::NONE,
            [predicate.unwrap_or_default()],
        ));
        self.lines.push(Line {
            instr,
            target: Some(target),
            is_kill_exit: false,
        });
    }

    fn main(&mut self, code: &Code) {
        let destinations = destinations(code);
        let first = self.lines.len();
        let kept: Vec<BlockId> = (0..code.blocks.len())
            .filter(|&id| destinations[id] == id)
            .collect();
        let last_latch = kept
            .iter()
            .rfind(|&&id| code.blocks[id].exit.successors().any(|target| target <= id));
        let mut starts = vec![0; code.blocks.len()];
        for (place, &id) in kept.iter().enumerate() {
            starts[id] = self.lines.len();
            self.body(
                &code.blocks[id].body,
                last_latch.is_some_and(|&latch| latch >= id),
            );
            self.exit(
                &code.blocks[id].exit,
                &destinations,
                kept.get(place + 1).copied(),
            );
        }
        let end = self
            .lines
            .iter()
            .position(|line| line.instr.machine.opcode == Opcode::End)
            .unwrap_or_else(|| {
                self.push(Instr::of(Opcode::End));
                self.lines.len() - 1
            });
        for line in &mut self.lines[first..] {
            line.target = line.target.map(|block| {
                if line.is_kill_exit {
                    end
                } else {
                    starts[block]
                }
            });
        }
    }

    fn exit(&mut self, exit: &Exit, destinations: &[BlockId], next: Option<BlockId>) {
        let otherwise = match *exit {
            Exit::Stop => return,
            Exit::Jump { target, .. } => destinations[target],
            Exit::Branch { accept, reject } => {
                let accept = destinations[accept];
                let reject = destinations[reject];
                let predicate = Operand::predicate(0);
                if Some(accept) == next {
                    return self.branch(Some(predicate.with(Modifiers::NEG)), reject);
                }
                self.branch(Some(predicate), accept);
                reject
            }
        };
        if Some(otherwise) != next {
            self.branch(None, otherwise);
        }
    }

    fn body(&mut self, body: &[Instr], precedes_loop: bool) {
        let first = self.lines.len();
        for instr in body.iter().filter(|instr| !instr.is_entry()) {
            self.instr(instr, precedes_loop);
        }
        let mut is_last_use = true;
        for line in self.lines[first..].iter_mut().rev() {
            if line.instr.is_relative() && std::mem::take(&mut is_last_use) {
                line.instr.machine.flags |= Flags::UL;
            }
            is_last_use |= line.instr.machine.is_mova();
        }
    }

    fn instr(&mut self, instr: &Instr, precedes_loop: bool) {
        let flagged = |opcode, flags| Instr {
            machine: Instruction {
                opcode,
                ..instr.machine.with(flags)
            },
            ..instr.clone()
        };
        let both = Flags::SS | Flags::SY;
        match instr.machine.opcode {
            // A killed lane may keep running, with values that no loop was written for.
            Opcode::Kill if precedes_loop => {
                self.push(instr.clone());
                self.branch(Some(instr.machine.srcs[0]), 0);
                if let Some(line) = self.lines.last_mut() {
                    line.is_kill_exit = true;
                }
            }
            opcode @ (Opcode::Fence | Opcode::Bar) => {
                self.push(flagged(opcode, both));
                self.push(Instr::new(Instruction::new(Opcode::Nop).with(both)));
            }
            Opcode::Shpe => self.push(flagged(Opcode::Shpe, both)),
            // It works only in four parts here. They serve different lanes, so the legalizer times
            // the first, and adds the rest.
            Opcode::Samgq if self.stage == Stage::Vertex => {
                self.push(flagged(Opcode::Samgp0, Flags::empty()));
            }
            Opcode::End
                if self.stage == Stage::Compute && self.profile.features.compute_lock_quirk =>
            {
                self.push(Instr::new(
                    Instruction::new(Opcode::Lock).with(both | Flags::JP),
                ));
                self.push(Instr::of(Opcode::Unlock));
                self.push(instr.clone());
            }
            _ => self.push(instr.clone()),
        }
    }
}
