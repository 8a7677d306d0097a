//! Where each value is live.
//!
//! Lanes have registers of their own, so only the paths that one lane can take count. Places are
//! *gaps*, numbered through the whole code: one at the start of each block, and one after each
//! instruction. A value occupies the gaps from its definition up to its last use, and so may share
//! a register with a source of its definition.

use std::ops::Range;

use smallvec::SmallVec;

use super::code::{BlockId, Code, Reg};
use crate::plant::ir3 as bug;

/// Runs of gaps, in order and apart.
pub type Spans = SmallVec<[Range<u32>; 1]>;

pub struct Liveness {
    /// By block: the values that it inherits, apart from its parameters.
    pub live_in: Vec<Vec<Reg>>,
    /// By value. One that nothing uses still occupies the gap after its definition.
    pub spans: Vec<Spans>,
    /// Every value that is defined, in the order of the definitions.
    pub values: Vec<Reg>,
    pub gaps: usize,
}

impl Liveness {
    pub fn of(code: &Code) -> Self {
        let live_in = live_in(code);
        let mut liveness = Self {
            live_in: Vec::new(),
            spans: vec![Spans::new(); code.values],
            values: vec![],
            gaps: 0,
        };
        // The first gap of each value within the current block.
        let mut since = vec![0; code.values];
        for (id, block) in code.blocks.iter().enumerate() {
            let mut gap = liveness.gaps as u32;
            for reg in &live_in[id] {
                since[reg.index()] = gap;
            }
            for &reg in &block.parameters {
                liveness.define(reg, gap, &mut since);
            }
            for instr in &block.body {
                gap += 1;
                for part in &instr.uses {
                    liveness.cover(part.reg, since[part.reg.index()]..gap);
                }
                for part in &instr.defs {
                    liveness.define(part.reg, gap, &mut since);
                }
            }
            gap += 1;
            for reg in live_out(code, &live_in, id) {
                liveness.cover(reg, since[reg.index()]..gap);
            }
            liveness.gaps = gap as usize;
        }
        Self {
            live_in,
            ..liveness
        }
    }

    fn define(&mut self, reg: Reg, gap: u32, since: &mut [u32]) {
        since[reg.index()] = gap;
        self.values.push(reg);
        self.cover(
            reg,
            gap..gap + u32::from(!bug::UNUSED_RESULT_HAS_NO_REGISTER.is_planted()),
        );
    }

    fn cover(&mut self, reg: Reg, span: Range<u32>) {
        match self.spans[reg.index()].last_mut() {
            Some(last) if last.end >= span.start => last.end = last.end.max(span.end),
            _ => self.spans[reg.index()].push(span),
        }
    }

    /// The values that are needed after a block's last instruction. One may come twice.
    pub fn live_out<'a>(
        &'a self,
        code: &'a Code,
        block: BlockId,
    ) -> impl Iterator<Item = Reg> + 'a {
        live_out(code, &self.live_in, block)
    }

    /// By how many half registers each gap needs more than the one before.
    pub fn pressure_changes(&self) -> Vec<i32> {
        let mut changes = vec![0; self.gaps + 1];
        for &reg in &self.values {
            for span in &self.spans[reg.index()] {
                changes[span.start as usize] += reg.width() as i32;
                changes[span.end as usize] -= reg.width() as i32;
            }
        }
        changes
    }

    /// The most half registers that are needed at once.
    pub fn peak(&self) -> usize {
        let pressures = self
            .pressure_changes()
            .into_iter()
            .scan(0, |pressure, change| {
                *pressure += change;
                Some(*pressure as usize)
            });
        pressures.max().unwrap_or(0)
    }
}

fn live_out<'a>(
    code: &'a Code,
    live_in: &'a [Vec<Reg>],
    block: BlockId,
) -> impl Iterator<Item = Reg> + 'a {
    let exit = &code.blocks[block].exit;
    let successors = exit
        .successors()
        .filter(move |&next| next > block || !bug::LOOP_ENDS_A_LIFE.is_planted());
    successors
        .flat_map(|successor| &live_in[successor])
        .chain(exit.args().iter().flatten())
        .copied()
}

/// Walks back from each use to the definition, which takes time in proportion to the answer.
fn live_in(code: &Code) -> Vec<Vec<Reg>> {
    let mut homes = vec![0; code.values];
    let mut far_uses = Vec::new();
    for (id, block) in code.blocks.iter().enumerate() {
        for reg in &block.parameters {
            homes[reg.index()] = id;
        }
        for part in block.body.iter().flat_map(|instr| &instr.defs) {
            homes[part.reg.index()] = id;
        }
        let uses = block
            .body
            .iter()
            .flat_map(|instr| &instr.uses)
            .map(|part| part.reg);
        let uses = uses.chain(block.exit.args().iter().flatten().copied());
        far_uses.extend(
            uses.filter(|reg| homes[reg.index()] != id)
                .map(|reg| (reg, id)),
        );
    }
    far_uses.sort_unstable();
    let predecessors = code.predecessors();
    let mut live_in = vec![Vec::new(); code.blocks.len()];
    let mut open = Vec::new();
    for (reg, user) in far_uses {
        open.push(user);
        while let Some(id) = open.pop() {
            if id != homes[reg.index()] && live_in[id].last() != Some(&reg) {
                live_in[id].push(reg);
                open.extend(&predecessors[id]);
            }
        }
    }
    live_in
}
