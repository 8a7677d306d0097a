//! The back end's form of a shader: machine instructions whose register operands are still open.
//!
//! - Every value is one scalar, full or half. Up to allocation it is in SSA form, with the middle's
//!   block parameters.
//! - An operand of several components names one value for each, and those must get consecutive
//!   registers.
//! - `p0` and `a0.x` are not values. Instructions name them directly, and they never live past
//!   their block.
//! - The first instruction is an *entry* that defines the inputs. `end` uses the outputs.
//!
//! Allocation keeps the form, and only renames each value to its register.

use std::ops::Range;

use shadersim::ir3::{AtomicSpace, Instruction, Kind, Opcode, Operand, Type};
use smallvec::SmallVec;

pub use crate::middle::BlockId;

/// A value or, after allocation, a component of the register file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg {
    pub number: u32,
    pub half: bool,
}

impl Reg {
    pub fn index(self) -> usize {
        self.number as usize
    }

    /// How many half registers it takes.
    pub fn width(self) -> usize {
        if self.half { 1 } else { 2 }
    }

    /// The half registers that an allocated value lies in.
    pub fn cells(self) -> Range<usize> {
        self.index() * self.width()..(self.index() + 1) * self.width()
    }

    /// The type with which to copy it.
    pub fn bits(self) -> Type {
        if self.half { Type::U16 } else { Type::U32 }
    }
}

/// The [`Part::operand`] of a destination.
pub const DESTINATION: u8 = u8::MAX;

/// One component of one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    pub reg: Reg,
    /// The number of the source, or [`DESTINATION`]. For the entry and `end`, that of the input or
    /// output.
    pub operand: u8,
    pub component: u8,
}

/// One instruction.
#[derive(Clone, Debug, PartialEq)]
pub struct Instr {
    /// All but the registers of its parts.
    pub machine: Instruction,
    pub defs: SmallVec<[Part; 1]>,
    pub uses: SmallVec<[Part; 3]>,
}

/// Stands for the entry, which is no instruction of the machine.
const ENTRY: Opcode = Opcode::Raw;

/// How the result of an instruction becomes safe to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// It has no result, or one that is there from the start.
    Flow,
    /// After some slots.
    Alu,
    /// After `(ss)`, which also frees its sources.
    Short,
    /// After `(sy)`. Either flag frees its sources.
    Long,
}

impl Instr {
    pub fn new(machine: Instruction) -> Self {
        Self {
            machine,
            defs: SmallVec::new(),
            uses: SmallVec::new(),
        }
    }

    pub fn of(opcode: Opcode) -> Self {
        Self::new(Instruction::new(opcode))
    }

    pub fn entry() -> Self {
        Self::of(ENTRY)
    }

    pub fn is_entry(&self) -> bool {
        self.machine.opcode == ENTRY
    }

    /// A move with no source yet.
    pub fn conversion(from: Type, to: Type) -> Self {
        Self::new(Instruction {
            src_type: from,
            ty: to,
            ..Instruction::new(Opcode::Mov)
        })
    }

    pub fn copy(to: Reg, from: Reg) -> Self {
        Self::conversion(to.bits(), to.bits())
            .writing(to)
            .reading(0, [from])
    }

    /// A move of an immediate or a const.
    pub fn fill(to: Reg, from: Operand) -> Self {
        let mut instr = Self::conversion(to.bits(), to.bits()).writing(to);
        instr.machine.srcs[0] = from.with_half(to.half);
        instr
    }

    #[must_use]
    pub fn writing(mut self, reg: Reg) -> Self {
        self.defs.push(Part {
            reg,
            operand: DESTINATION,
            component: self.defs.len() as u8,
        });
        self
    }

    #[must_use]
    pub fn reading(mut self, operand: u8, regs: impl IntoIterator<Item = Reg>) -> Self {
        self.uses
            .extend(regs.into_iter().zip(0..).map(|(reg, component)| Part {
                reg,
                operand,
                component,
            }));
        self
    }

    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        self.defs.iter().chain(&self.uses)
    }

    pub fn parts_mut(&mut self) -> impl Iterator<Item = &mut Part> {
        self.defs.iter_mut().chain(&mut self.uses)
    }

    pub fn unit(&self) -> Unit {
        use Opcode::*;
        let opcode = self.machine.opcode;
        match opcode.category() {
            1..=3 => Unit::Alu,
            4 => Unit::Short,
            5 => Unit::Long,
            6 => match opcode {
                Ldc | Ldp | LdibB => Unit::Long,
                _ if matches!(opcode.atomic(), Some((AtomicSpace::Buffer, _))) => Unit::Long,
                _ => Unit::Short,
            },
            _ => Unit::Flow,
        }
    }

    pub fn is_relative(&self) -> bool {
        self.machine.srcs[0].is_relative()
    }

    pub fn fetches_varying(&self) -> bool {
        matches!(self.machine.opcode, Opcode::BaryF | Opcode::FlatB)
    }

    /// Whether it must stay even if nothing uses its results.
    pub fn has_effect(&self) -> bool {
        self.defs.is_empty() || self.is_entry() || self.machine.opcode.atomic().is_some()
    }

    /// The machine instruction, with `place` giving the register of each value.
    pub fn resolve(&self, place: impl Fn(&Part) -> u8) -> Instruction {
        let mut machine = self.machine;
        if machine.opcode.category() == 0 {
            return machine;
        }
        for part in self.parts() {
            let operand = machine
                .srcs
                .get_mut(usize::from(part.operand))
                .unwrap_or(&mut machine.dst);
            operand.kind = Kind::Gpr(place(part).saturating_sub(part.component));
            operand.half = part.reg.half;
        }
        match (machine.opcode, &self.defs[..]) {
            (Opcode::Swz, [first, second]) => {
                machine.dst.kind = Kind::Gpr(place(first));
                machine.more_dsts[0] = place(second);
            }
            (_, [result]) if result.operand != DESTINATION => machine.dst = machine.data(),
            _ => {}
        }
        machine
    }
}

/// How a block ends.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Exit {
    /// Its last instruction ends the shader or the preamble.
    #[default]
    Stop,
    /// An argument is absent if it is undefined.
    Jump {
        target: BlockId,
        args: Vec<Option<Reg>>,
    },
    /// On `p0.x`.
    Branch { accept: BlockId, reject: BlockId },
}

impl Exit {
    pub fn successors(&self) -> impl Iterator<Item = BlockId> + use<> {
        let targets = match *self {
            Self::Stop => [None, None],
            Self::Jump { target, .. } => [Some(target), None],
            Self::Branch { accept, reject } => [Some(accept), Some(reject)],
        };
        targets.into_iter().flatten()
    }

    pub fn args(&self) -> &[Option<Reg>] {
        if let Self::Jump { args, .. } = self {
            args
        } else {
            &[]
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub parameters: Vec<Reg>,
    pub body: Vec<Instr>,
    pub exit: Exit,
}

/// A main shader or a preamble.
#[derive(Clone, Debug, Default)]
pub struct Code {
    pub blocks: Vec<Block>,
    /// Every value's number is below this.
    pub values: usize,
    /// Whether each value has been renamed to its register.
    pub is_allocated: bool,
    /// The private memory of each lane.
    pub private_bytes: u32,
}

impl Code {
    pub fn fresh(&mut self, half: bool) -> Reg {
        self.values += 1;
        Reg {
            number: self.values as u32 - 1,
            half,
        }
    }

    pub fn instrs(&self) -> impl DoubleEndedIterator<Item = &Instr> {
        self.blocks.iter().flat_map(|block| &block.body)
    }

    pub fn predecessors(&self) -> Vec<SmallVec<[BlockId; 2]>> {
        let mut predecessors = vec![SmallVec::new(); self.blocks.len()];
        for (id, block) in self.blocks.iter().enumerate() {
            for successor in block.exit.successors() {
                predecessors[successor].push(id);
            }
        }
        predecessors
    }

    /// Each parameter that a block's jump gives a value, and that value.
    pub fn passed(&self, block: BlockId) -> impl Iterator<Item = (Reg, Reg)> {
        let (parameters, args) = match &self.blocks[block].exit {
            Exit::Jump { target, args } => (&self.blocks[*target].parameters[..], &args[..]),
            _ => (&[][..], &[][..]),
        };
        parameters
            .iter()
            .zip(args)
            .filter_map(|(&parameter, &arg)| Some((parameter, arg?)))
    }

    /// Removes the instructions whose results nothing uses.
    pub fn remove_dead_code(&mut self) {
        let mut is_used = vec![false; self.values];
        for arg in self
            .blocks
            .iter()
            .flat_map(|block| block.exit.args())
            .flatten()
        {
            is_used[arg.index()] = true;
        }
        for block in self.blocks.iter_mut().rev() {
            block.body.reverse();
            block.body.retain(|instr| {
                let stays =
                    instr.has_effect() || instr.defs.iter().any(|def| is_used[def.reg.index()]);
                for part in &instr.uses {
                    is_used[part.reg.index()] |= stays;
                }
                stays
            });
            block.body.reverse();
        }
    }
}
