//! A shader, prepared once for all its waves.

use super::alu_op::{self, AluOp};
use super::block::Block;
use super::cost::{Costs, Job, Unit};
use super::flight::Work;
use super::launch::CONST_SLOTS;
use super::record::Wait;
use super::registers::Cell;
use crate::Unsupported;
use crate::ir3::{AtomicOp, AtomicSpace, Flags, Instruction, Kind, Opcode, Profile, Shader};
use crate::timing::Model;

/// Which part of the interpreter executes an instruction.
#[derive(Clone, Debug)]
pub(super) enum Action {
    Nothing,
    Alu(AluOp),
    ParallelMove(AluOp),
    MoveFromLane(AluOp),
    Branch,
    Control,
    Varying,
    Texture,
    TextureQuery,
    CrossLane,
    Memory,
    Atomic(AtomicSpace, AtomicOp),
    ConstWrite,
    Alias,
    /// A fault, if a wave ever gets there.
    Unsupported(Unsupported),
}

/// An instruction and all that follows from its bits.
#[derive(Clone, Debug)]
pub(super) struct Op {
    pub instruction: Instruction,
    pub action: Action,
    pub slots: u8,
    /// The slots in which it does nothing.
    pub idle_slots: u8,
    /// Whether it is of categories 1 to 3.
    pub is_alu: bool,
    /// Whether it runs on the scalar ALU.
    pub scalar: bool,
    /// Whether its result is ready after a fixed distance.
    pub has_fixed_latency: bool,
    /// The work that its result is, if that needs a flag.
    pub result: Work,
    /// The work that its sources are, if it reads them after issue.
    pub holds_sources: Work,
    pub job: Option<Job>,
    /// The block that starts here.
    pub block: Option<Box<Block>>,
}

impl Op {
    /// Its flags, in the order in which they are waited for.
    pub fn waits(&self) -> impl Iterator<Item = Wait> {
        let flags = [(Flags::SY, Wait::Sy), (Flags::SS, Wait::Ss)];
        flags.into_iter().filter(|&(flag, _)| self.instruction.has(flag)).map(|(_, wait)| wait)
    }

    /// The work that stands in the way of an access. The scalar ALU runs in order, and forwards
    /// its own results at their own width.
    #[inline(always)]
    pub fn blocked_by(&self, cell: Cell) -> Work {
        if !self.scalar {
            return Work::all();
        }
        let forwarded = if cell.is_half() { Work::SCALAR_HALF } else { Work::SCALAR_FULL };
        !(forwarded | Work::SCALAR_READ | Work::SCALAR_PREDICATE)
    }
}

pub(super) struct Program {
    pub profile: &'static Profile,
    pub ops: Vec<Op>,
    pub costs: Costs,
    /// Whether a separate unit runs the preamble before any wave.
    pub early_preamble: bool,
    /// The entries of the branch stack, if they are known.
    pub branch_stack: Option<u32>,
    /// The full registers, counted by component, that a relative operand can reach.
    pub registers: usize,
    /// The same for consts.
    pub consts: usize,
}

impl Program {
    pub fn new(shader: &Shader, model: &Model) -> Self {
        let position = |opcode| shader.instructions.iter().position(|instruction| instruction.opcode == opcode);
        let early_end = position(Opcode::Shps).and(position(Opcode::Shpe)).filter(|_| shader.early_preamble);
        let ops =
            shader.instructions.iter().enumerate().map(|(index, instruction)| {
                prepare(instruction, shader.profile, early_end.is_some_and(|end| index < end))
            });
        let costs = Costs::new(shader.profile, &model.ir3);
        let grants = &shader.directives.grants;
        let components = |vec4s: Option<u32>| vec4s.map_or(CONST_SLOTS, |count| CONST_SLOTS.min(4 * count as usize));
        Self {
            profile: shader.profile,
            ops: ops.collect(),
            costs,
            early_preamble: early_end.is_some(),
            branch_stack: shader.directives.branch_stack,
            registers: components(grants.registers),
            consts: components(grants.consts),
        }
    }
}

/// Whether the interpreter executes an opcode on a6xx or a7xx.
pub fn is_executed(opcode: Opcode) -> bool {
    let instruction = Instruction::new(opcode);
    other_action(&instruction).is_some()
        || Profile::all().iter().any(|gpu| alu_op::prepare(&instruction, gpu).is_some())
}

fn prepare(instruction: &Instruction, profile: &Profile, early: bool) -> Op {
    let is_alu = instruction.opcode.is_alu();
    let scalar = profile.features.scalar_alu && instruction.suits_scalar_alu();
    let early_address = early && instruction.dst.kind == Kind::Address(1);
    let action = action(instruction, profile);
    let (result, holds_sources, unit) = match instruction.dst.kind {
        _ if !is_alu => queued_work(instruction),
        Kind::ScalarPredicate(_) => (Work::SCALAR_PREDICATE, Work::SCALAR_READ, Some(Unit::Scalar)),
        _ if scalar && instruction.dst.half => (Work::SCALAR_HALF, Work::SCALAR_READ, Some(Unit::Scalar)),
        _ if scalar => (Work::SCALAR_FULL, Work::SCALAR_READ, Some(Unit::Scalar)),
        Kind::Shared(_) => (Work::SHARED_WRITE, Work::empty(), Some(Unit::Scalar)),
        _ if early_address && profile.generation >= 7 => (Work::EARLY_ADDRESS, Work::empty(), Some(Unit::Scalar)),
        _ => (Work::empty(), Work::empty(), None),
    };
    let job = unit.filter(|_| !matches!(action, Action::Nothing)).map(|unit| Job {
        unit,
        result: (!result.is_empty()).then_some(if result.intersects(Work::NEEDS_SY) { Wait::Sy } else { Wait::Ss }),
        components: result_components(instruction),
        issues: instruction.issues(),
    });
    Op {
        instruction: *instruction,
        action,
        slots: instruction.slots(),
        idle_slots: instruction.idle_slots(),
        is_alu,
        scalar,
        has_fixed_latency: is_alu && result.is_empty() && !early_address,
        result,
        holds_sources,
        job,
        block: None,
    }
}

/// For an instruction outside the ALU: the work that its result and its sources are, and its unit.
fn queued_work(instruction: &Instruction) -> (Work, Work, Option<Unit>) {
    use Opcode::*;
    let short = |unit| (Work::SHORT_RESULT, Work::SHORT_READ, Some(unit));
    let long = |unit| (Work::LONG_RESULT, Work::LONG_READ, Some(unit));
    let store = |unit| (Work::empty(), Work::SHORT_READ, Some(unit));
    match instruction.opcode {
        Getfiberid => short(Unit::Sfu),
        Ldl | Ldlw | Ldlv => short(Unit::Local),
        Stl | Stlw => store(Unit::Local),
        Stg | StgA | Stp | StibB => store(Unit::Memory),
        Stc => (Work::CONST_STORE, Work::SHORT_READ, Some(Unit::Scalar)),
        Ldc => long(Unit::Ubo),
        LdcK => (Work::CONST_LOAD, Work::LONG_READ, Some(Unit::Ubo)),
        LdgK => (Work::CONST_LOAD, Work::LONG_READ, Some(Unit::Memory)),
        ResinfoB => (Work::SHORT_RESULT, Work::LONG_READ, Some(Unit::Local)),
        opcode if opcode.is_shuffle() => short(Unit::Scalar),
        opcode if matches!(opcode.atomic(), Some((AtomicSpace::Local, _))) => short(Unit::Local),
        opcode => match opcode.category() {
            4 => short(Unit::Sfu),
            5 => long(Unit::Texture),
            6 => long(Unit::Memory),
            _ => (Work::empty(), Work::empty(), None),
        },
    }
}

fn result_components(instruction: &Instruction) -> u8 {
    match instruction.opcode {
        Opcode::LdcK | Opcode::LdgK => 4,
        opcode if opcode.category() == 5 => (u8::BITS - instruction.mask.leading_zeros()) as u8,
        _ => instruction.count.min(4) as u8,
    }
}

fn action(instruction: &Instruction, profile: &Profile) -> Action {
    let opcode = instruction.opcode;
    let unsupported = |what: String| Action::Unsupported(Unsupported(what));
    if profile.generation < 6 {
        return unsupported(format!("execution on {}: the interpreter models a6xx and a7xx", profile.name));
    }
    if instruction.has(Flags::RESIDENCY) {
        return unsupported(format!("the residency check of `{opcode}`"));
    }
    match alu_op::prepare(instruction, profile) {
        Some(Ok(alu)) if opcode == Opcode::Movs => Action::MoveFromLane(alu),
        Some(Ok(alu)) if matches!(opcode, Opcode::Swz | Opcode::Gat | Opcode::Sct) => Action::ParallelMove(alu),
        Some(Ok(alu)) => Action::Alu(alu),
        Some(Err(what)) => Action::Unsupported(what),
        None => other_action(instruction).unwrap_or_else(|| unsupported(format!("execution of `{opcode}`"))),
    }
}

fn other_action(instruction: &Instruction) -> Option<Action> {
    use Opcode::*;
    let discards = matches!(instruction.dst.kind, Kind::Null(_));
    Some(match instruction.opcode {
        // These only warm or order caches, which are not modelled.
        Ldc | ResinfoB if discards => Action::Nothing,
        Nop | Fence | SleepS | SleepL | Icinv | Ccinv | Tcinv | Lock | Unlock => Action::Nothing,
        DcclnShr | DcclnAll | DcinvShr | DcinvAll | DcfluShr | DcfluAll => Action::Nothing,

        Jump | Br | Brao | Braa | Bany | Ball | Getone | Getlast | Shps => Action::Branch,
        End | Shpe | Predt | Predf | Prede | Kill | Bar => Action::Control,
        BaryF | FlatB | Ldlv => Action::Varying,
        Isam | Isaml | Isamm | Sam | Samb | Saml | Samgq | Samgp0 | Samgp1 | Samgp2 | Samgp3 => Action::Texture,
        Getlod | Gather4r | Gather4g | Gather4b | Gather4a => Action::Texture,
        Getsize | Getbuf | Getinfo | Rgetpos | Rgetinfo => Action::TextureQuery,
        Dsx | Dsy | Dsxpp1 | Dsypp1 | Movmsk | Getfiberid | BrcstActive => Action::CrossLane,
        QuadShuffleBrcst | QuadShuffleHoriz | QuadShuffleVert | QuadShuffleDiag => Action::CrossLane,
        opcode if opcode.is_shuffle() => Action::CrossLane,
        Ldg | LdgA | Stg | StgA | Ldl | Ldlw | Stl | Stlw | Ldp | Stp | Ldc | LdibB | StibB | ResinfoB => {
            Action::Memory
        }
        Stc | LdcK | LdgK => Action::ConstWrite,
        AliasTex | AliasRt => Action::Alias,
        opcode => match opcode.atomic()? {
            (AtomicSpace::Storage, _) | (_, AtomicOp::Inc | AtomicOp::Dec) => return None,
            (space, operation) => Action::Atomic(space, operation),
        },
    })
}
