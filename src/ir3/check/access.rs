//! What each instruction reads and writes, and when, with the reads that its text does not show.

use smallvec::SmallVec;

use super::simple::Simple;
use super::storage::{CONSTS, Cell, File, Span};
use super::unit::Unit;
use super::{Screen, extent};
use crate::Stage;
use crate::ir3::semantics::flow::Flow;
use crate::ir3::{
    AtomicSpace, Flags, Instruction, Kind, Modifiers, Opcode, Operand, Profile, Shader, Type,
};

/// How far back the value of a `mova`'s source is looked for.
const ADDRESS_HORIZON: usize = 64;

/// What an access is taken to touch where the code does not say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// The least. A finding must be true.
    Certain,
    /// The most. What is called waste must be safe to remove.
    Possible,
}

/// One read or write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub span: Span,
    pub writes: bool,
    /// The slot of its first component, counted from the instruction's first.
    pub slot: u8,
    /// Each further component is one slot later.
    pub stepped: bool,
    /// It carries `(last)`.
    pub last: bool,
    /// It is a coordinate from which a derivative is taken.
    pub differentiated: bool,
    /// It is `end` reading an output. The value may be undefined, or come from `alias.rt` instead.
    pub is_output: bool,
}

impl Access {
    pub fn read(span: Span) -> Self {
        Self {
            span,
            writes: false,
            slot: 0,
            stepped: false,
            last: false,
            differentiated: false,
            is_output: false,
        }
    }

    /// The slot in which it touches a cell.
    pub fn slot_at(&self, cell: Cell) -> i32 {
        i32::from(self.slot)
            + if self.stepped && self.span != Span::ANY_LANE {
                self.span.component_at(cell).into()
            } else {
                0
            }
    }
}

/// The unit and the accesses of every instruction. Unreachable ones have no accesses.
pub struct Accesses {
    all: Vec<Access>,
    /// Where each instruction's accesses start, and then where the last one's end.
    starts: Vec<u32>,
    units: Vec<Unit>,
    simple: Vec<Option<Simple>>,
    /// The instructions that can be reached and are not simple.
    notable: Vec<usize>,
}

impl Accesses {
    pub fn new(shader: &Shader, flow: &Flow, reach: Reach, screen: Screen) -> Self {
        let length = shader.instructions.len();
        let all = Vec::with_capacity(length * 4);
        let profile = shader.profile;
        let aliases = SmallVec::new();
        let address = [None; 2];
        let mut collector = Collector {
            shader,
            profile,
            reach,
            all,
            aliases,
            address,
        };
        let mut starts = Vec::with_capacity(length + 1);
        let mut units = vec![Unit::Flow; length];
        let mut simple = vec![None; length];
        let mut notable = Vec::with_capacity(length);
        for (index, instruction) in shader.instructions.iter().enumerate() {
            starts.push(collector.all.len() as u32);
            if !flow.is_reachable(index) {
                continue;
            } else if flow.is_target(index) {
                collector.address = [None; 2];
            }
            if let (Screen::Suspects, Some(brief)) = (screen, Simple::of(instruction, profile)) {
                simple[index] = Some(brief);
                if instruction.opcode != Opcode::Nop {
                    units[index] = Unit::VectorAlu;
                    collector.simple(instruction, brief);
                }
                continue;
            }
            notable.push(index);
            units[index] = Unit::of(
                instruction,
                shader.profile,
                shader.early_preamble && flow.preamble.contains(&index),
            );
            collector.instruction(instruction);
            if let Kind::Address(first) = instruction.dst.kind {
                let written = collector
                    .address
                    .iter_mut()
                    .skip(first.into())
                    .take(instruction.issues().into());
                for known in written {
                    *known = moved_immediate(shader, flow, index);
                }
            }
        }
        starts.push(collector.all.len() as u32);
        Self {
            all: collector.all,
            starts,
            units,
            simple,
            notable,
        }
    }

    /// Those of the whole program.
    pub fn all(&self) -> &[Access] {
        &self.all
    }

    /// Reads come before writes.
    #[inline]
    pub fn of(&self, index: usize) -> &[Access] {
        &self.all[self.starts[index] as usize..self.starts[index + 1] as usize]
    }

    pub fn writes(&self, index: usize) -> impl Iterator<Item = &Access> {
        self.of(index).iter().filter(|access| access.writes)
    }

    pub fn reads(&self, index: usize) -> impl Iterator<Item = &Access> {
        self.of(index).iter().filter(|access| !access.writes)
    }

    #[inline]
    pub fn unit(&self, index: usize) -> Unit {
        self.units[index]
    }

    /// `None` if the instruction is not simple, or cannot be reached.
    #[inline]
    pub fn simple(&self, index: usize) -> Option<&Simple> {
        self.simple[index].as_ref()
    }

    /// The instructions that can be reached and are not simple, in order.
    pub fn notable(&self) -> &[usize] {
        &self.notable
    }
}

/// The components that a mask picks, from `first` on.
pub fn masked(first: Operand, mask: u8, profile: &Profile) -> impl Iterator<Item = Span> {
    (0..8)
        .filter(move |bit| mask >> bit & 1 != 0)
        .filter_map(move |bit| Span::of(first.advanced(bit), 1, profile))
}

/// The integer that a move leaves: its own immediate, or one that an earlier move in its block put
/// in its source.
fn moved_immediate(shader: &Shader, flow: &Flow, index: usize) -> Option<i16> {
    let is_plain = |copy: &Instruction| {
        let is_integer = |ty: Type| !ty.is_float() && ty.bytes() > 1;
        copy.opcode == Opcode::Mov
            && copy.repeat == 0
            && is_integer(copy.ty)
            && is_integer(copy.src_type)
    };
    let immediate = |copy: &Instruction| match copy.srcs[0].kind {
        Kind::Immediate(value) if is_plain(copy) => Some(value as i16),
        _ => None,
    };
    let copy = Some(&shader.instructions[index]).filter(|copy| is_plain(copy))?;
    let Some(source) = Span::of(copy.srcs[0], 1, shader.profile) else {
        return immediate(copy);
    };
    let may_write = |earlier: &Instruction| {
        let overlaps = |dst| {
            Span::of(dst, 5, shader.profile).is_some_and(|span| span.overlap(source).is_some())
        };
        earlier.dst.is_relative() || earlier.destinations().any(overlaps)
    };
    let block = (index.saturating_sub(ADDRESS_HORIZON)..index)
        .rev()
        .take_while(|&at| !flow.is_target(at + 1));
    let straight = block.map(|at| &shader.instructions[at]);
    let writer = straight
        .take_while(|at| at.opcode == Opcode::Nop || at.opcode.category() != 0)
        .find(|at| may_write(at))?;
    immediate(writer)
        .filter(|_| (writer.dst.kind, writer.dst.half) == (copy.srcs[0].kind, copy.srcs[0].half))
}

struct Collector<'a> {
    shader: &'a Shader,
    profile: &'a Profile,
    reach: Reach,
    all: Vec<Access>,
    /// The names that the next category 5 instruction reads elsewhere.
    aliases: SmallVec<[(Operand, Operand); 16]>,
    /// `a0.x` and `a1.x`, while they hold an immediate on the only path here.
    address: [Option<i16>; 2],
}

impl Collector<'_> {
    fn instruction(&mut self, instruction: &Instruction) {
        match instruction.opcode.category() {
            0 => self.flow(instruction),
            1..=4 => self.arithmetic(instruction),
            5 => self.texture(instruction),
            6 => self.memory(instruction),
            _ if instruction.opcode == Opcode::AliasTex => {
                self.aliases.push((instruction.dst, instruction.srcs[0]));
            }
            _ if instruction.opcode == Opcode::AliasRt => self.read(instruction.srcs[0], 1),
            _ => {}
        }
    }

    /// What [`Collector::arithmetic`] gives, with no branch on the kinds of the sources.
    #[inline(always)]
    fn simple(&mut self, instruction: &Instruction, simple: Simple) {
        for (index, source) in instruction.srcs[..3].iter().enumerate() {
            let (is_const, component) = match source.kind {
                Kind::Const(component) => (true, component),
                _ => (false, 0),
            };
            let is_register = simple.reads[index] != CONSTS;
            let start = simple.reads[index].saturating_add(component);
            let span = Span {
                start,
                end: start.saturating_add(1 + Cell::from(is_register)),
                file: if is_register { File::Lane } else { File::Const },
                half: false,
            };
            let is_stored = (is_register | is_const) & (start < Span::UNKNOWN_CONST.start);
            let count = self.all.len() + usize::from(is_stored);
            self.all.push(Access {
                slot: if index == 2 { simple.late } else { 0 },
                stepped: source.has(Modifiers::REPEAT),
                ..Access::read(span)
            });
            self.all.truncate(count);
        }
        self.all.push(Access {
            writes: true,
            stepped: true,
            ..Access::read(Span::of_full_register((simple.write / 2) as u8))
        });
    }

    fn flow(&mut self, instruction: &Instruction) {
        match instruction.opcode {
            Opcode::Predt | Opcode::Predf => self.read(Operand::predicate(0), 1),
            Opcode::Nop => {}
            Opcode::End if !self.knows_outputs() => self.read_any_output(),
            Opcode::Chmask if self.reach == Reach::Possible => self.read_any_output(),
            Opcode::End | Opcode::Chmask => {
                let outputs = self.shader.directives.outputs.iter();
                let spans =
                    outputs.flat_map(|output| masked(output.register, output.mask, self.profile));
                self.all.extend(spans.map(|span| Access {
                    is_output: true,
                    ..Access::read(span)
                }));
            }
            _ => {
                for source in instruction.sources() {
                    self.read(source, 1);
                }
            }
        }
    }

    fn read_any_output(&mut self) {
        self.all.push(Access {
            is_output: true,
            ..Access::read(Span::ANY_LANE)
        });
    }

    fn knows_outputs(&self) -> bool {
        let directives = &self.shader.directives;
        let is_compute =
            self.shader.stage == Some(Stage::Compute) || directives.local_size.is_some();
        // A draw's state names every output, so there may be none.
        let has_state = directives.grants.registers.is_some();
        is_compute || has_state || !directives.outputs.is_empty()
    }

    fn arithmetic(&mut self, instruction: &Instruction) {
        let opcode = instruction.opcode;
        let issues = u16::from(instruction.issues());
        let is_placeholder = matches!(instruction.dst.kind, Kind::Null(_));
        for (&source, index) in instruction
            .srcs
            .iter()
            .zip(0..)
            .take_while(|(source, _)| !source.is_none())
        {
            let advances = source.has(Modifiers::REPEAT) || opcode == Opcode::Sct;
            let (components, slot) = match (opcode, index) {
                (Opcode::FlatB, 1) => continue,
                (Opcode::BaryF, 1) if is_placeholder => continue,
                (Opcode::BaryF, 1) => (if advances { issues + 1 } else { 2 }, 0),
                (Opcode::Swz | Opcode::Gat, _) => (1, index),
                (_, 2) if opcode.reads_third_source_late() => (
                    if advances { issues } else { 1 },
                    self.profile.distances.late_source,
                ),
                _ => (if advances { issues } else { 1 }, 0),
            };
            if let Some(span) = self.span(source, components) {
                self.all.push(Access {
                    slot,
                    stepped: advances,
                    last: source.has(Modifiers::LAST) && self.profile.generation >= 7,
                    ..Access::read(span)
                });
            }
        }
        if matches!(opcode, Opcode::Swz | Opcode::Sct) {
            for (dst, slot) in instruction.destinations().zip(0..) {
                self.write(dst, 1, slot);
            }
        } else {
            self.write(instruction.dst, issues, 0);
        }
        if instruction.has(Flags::EI) && matches!(opcode, Opcode::BaryF | Opcode::FlatB) {
            self.all.push(Access {
                writes: true,
                ..Access::read(Span::VARYINGS)
            });
        }
    }

    fn texture(&mut self, instruction: &Instruction) {
        use Opcode::*;
        let extents = extent::of_texture(instruction);
        let differentiated = match instruction.opcode {
            Sam | Samb | Getlod => extent::dimensions(instruction),
            Dsx | Dsy | Dsxpp1 | Dsypp1 => extents.srcs[0],
            _ => 0,
        };
        // A descriptor prefetch has only placeholders for coordinates.
        let skipped = if matches!(instruction.dst.kind, Kind::Null(_)) {
            2
        } else {
            0
        };
        for (index, (source, components)) in instruction
            .srcs
            .iter()
            .zip(extents.srcs)
            .enumerate()
            .skip(skipped)
        {
            for component in 0..components {
                let name = source.advanced(component as u8);
                let alias = self
                    .aliases
                    .iter()
                    .rev()
                    .take(self.aliases.inline_size())
                    .find(|(alias, _)| *alias == name);
                let span = Span::of(alias.map_or(name, |&(_, source)| source), 1, self.profile);
                let differentiated = index == 0 && component < differentiated;
                self.all.extend(span.map(|span| Access {
                    differentiated,
                    ..Access::read(span)
                }));
            }
        }
        self.aliases.clear();
        if instruction.has(Flags::A1) {
            self.read(Operand::A1, 1);
        }
        let written = masked(instruction.dst, instruction.mask, self.profile);
        self.all.extend(written.map(|span| Access {
            writes: true,
            ..Access::read(span)
        }));
    }

    fn memory(&mut self, instruction: &Instruction) {
        let mut extents = extent::of_memory(instruction, self.profile);
        if self.reach == Reach::Certain && extent::may_store_a_byte(instruction) {
            extents.srcs[1] = 1;
        }
        let result_in_data = matches!(instruction.opcode.atomic(), Some((AtomicSpace::Buffer, _)));
        for (index, (&source, components)) in instruction.srcs.iter().zip(extents.srcs).enumerate()
        {
            let unread = if result_in_data && index == 1 {
                extents.dst
            } else {
                0
            };
            self.read(source.advanced(unread as u8), components - unread);
        }
        if instruction.opcode == Opcode::Ldlv {
            self.all.push(Access::read(Span::VARYINGS));
        }
        // Only `stc` adds its offset to `a1.x`.
        let dst = match instruction.dst.kind {
            Kind::ConstAtA1(_) if instruction.opcode != Opcode::Stc => {
                Operand::new(Kind::ConstAtA1(0))
            }
            _ => instruction.dst,
        };
        self.write(dst, extents.dst, 0);
    }

    fn read(&mut self, operand: Operand, components: u16) {
        let span = self.span(operand, components);
        self.all.extend(span.map(Access::read));
    }

    #[inline(always)]
    fn write(&mut self, operand: Operand, components: u16, slot: u8) {
        if let Some(span) = self.span(operand, components) {
            // Any element of an array may be the last to be written.
            let slot = if span == Span::ANY_LANE {
                components.saturating_sub(1) as u8
            } else {
                slot
            };
            self.all.push(Access {
                writes: true,
                slot,
                stepped: true,
                ..Access::read(span)
            });
        }
    }

    /// The storage that an operand names. The read of an address register is recorded on the way.
    #[inline(always)]
    fn span(&mut self, operand: Operand, components: u16) -> Option<Span> {
        match operand.kind {
            Kind::RelativeGpr(_) | Kind::RelativeConst(_) | Kind::ConstAtA1(_) => {
                self.indexed_span(operand, components)
            }
            _ => Span::of(operand, components, self.profile),
        }
    }

    /// The extent of a register array is not in the code. With an unknown index, the only element
    /// that is certain to belong to the array is the one at index 0.
    fn indexed_span(&mut self, operand: Operand, components: u16) -> Option<Span> {
        self.read(
            if operand.is_relative() {
                Operand::A0
            } else {
                Operand::A1
            },
            1,
        );
        let kind = match (operand.kind, self.address) {
            (Kind::RelativeGpr(_), [None, _]) if self.reach == Reach::Possible => {
                return Some(Span::ANY_LANE);
            }
            (Kind::RelativeGpr(offset), [a0, _]) => {
                Kind::Gpr(offset.checked_add(a0.unwrap_or(0))?.try_into().ok()?)
            }
            (Kind::RelativeConst(offset), [Some(a0), _]) => {
                Kind::Const(offset.checked_add(a0)?.try_into().ok()?)
            }
            (Kind::RelativeConst(_), _) => return Some(Span::ANY_CONST),
            (Kind::ConstAtA1(offset), [_, Some(a1)]) => {
                Kind::Const(offset.saturating_add(a1.cast_unsigned()))
            }
            _ if self.reach == Reach::Possible => return Some(Span::ANY_CONST),
            _ => return Some(Span::UNKNOWN_CONST),
        };
        Span::of(Operand { kind, ..operand }, components, self.profile)
    }
}
