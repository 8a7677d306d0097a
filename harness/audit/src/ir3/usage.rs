//! The registers that each instruction names, for [`redundancy`](super::redundancy). Where the text
//! leaves the extent of an operand open, this takes more rather than less.

use std::ops::Range;

use shadersim::ir3::{Flags, Instruction, Kind, Modifiers, Opcode, Operand, Shader, Type};

const EITHER: Flags = Flags::SS.union(Flags::SY);
const EVERY: Range<i32> = 0..1 << 16;

/// Some 16-bit halves of a register file, which goes by a letter.
#[derive(Clone, Copy)]
pub struct Named {
    file: char,
    first: i32,
    end: i32,
    pub is_half: bool,
    pub writes: bool,
    /// The flags of which one must wait for this access.
    pub ended_by: Flags,
    /// The slot of its first component, and the halves by which it advances in each further slot.
    slot: i32,
    step: i32,
}

impl Named {
    /// Two writes of a const are not known to conflict.
    pub fn meets(&self, other: &Self) -> bool {
        self.file == other.file
            && !self.common(other).is_empty()
            && !(self.file == 'c' && self.writes && other.writes)
    }

    pub fn covers(&self, other: &Self) -> bool {
        self.file == other.file && self.common(other) == (other.first..other.end)
    }

    pub fn common(&self, other: &Self) -> Range<i32> {
        self.first.max(other.first)..self.end.min(other.end)
    }

    pub fn slot_of(&self, half: i32) -> i32 {
        self.slot + (half - self.first).checked_div(self.step).unwrap_or(0)
    }

    pub fn is_shared(&self) -> bool {
        self.file == 's'
    }

    pub fn is_general(&self) -> bool {
        matches!(self.file, 'r' | 'h')
    }

    fn of(file: char, halves: Range<i32>, writes: bool) -> Self {
        let first = halves.start;
        let end = halves.end;
        Self {
            file,
            first,
            end,
            is_half: false,
            writes,
            ended_by: Flags::empty(),
            slot: 0,
            step: 0,
        }
    }
}

#[derive(Default)]
pub struct Line {
    pub named: Vec<Named>,
    /// As Mesa counts them, which is the least that they can be.
    pub slots: i32,
    pub nops_owed: i32,
    pub is_alu: bool,
    pub is_scalar: bool,
    pub is_end: bool,
}

struct Reader<'a> {
    shader: &'a Shader,
    line: Line,
    aliases: Vec<(Operand, Operand)>,
    a1: Option<i32>,
    is_early: bool,
    is_predicated: bool,
}

impl Line {
    pub fn all(shader: &Shader) -> Vec<Self> {
        let mut reader = Reader::new(shader);
        shader
            .instructions
            .iter()
            .map(|instruction| reader.read(instruction))
            .collect()
    }

    pub fn prefetches(shader: &Shader) -> Vec<Named> {
        let mut reader = Reader::new(shader);
        for fetch in &shader.directives.prefetches {
            reader.name_masked(fetch.register, fetch.mask, true);
        }
        reader
            .line
            .named
            .into_iter()
            .map(|named| Named {
                ended_by: Flags::SY,
                ..named
            })
            .collect()
    }
}

impl<'a> Reader<'a> {
    fn new(shader: &'a Shader) -> Self {
        Self {
            shader,
            line: Line::default(),
            aliases: Vec::new(),
            a1: None,
            is_early: false,
            is_predicated: false,
        }
    }

    /// Returns the place of what it has added.
    fn name(&mut self, operand: Operand, components: i32, writes: bool) -> Option<&mut Named> {
        let general = if operand.half && !self.shader.profile.features.merged_registers {
            'h'
        } else {
            'r'
        };
        let size = if operand.half { 1 } else { 2 };
        let run = |first: i32, size: i32| first * size..(first + components) * size;
        if let Kind::RelativeGpr(_) | Kind::RelativeConst(_) | Kind::ConstAtA1(_) = operand.kind {
            self.name(
                if operand.is_relative() {
                    Operand::A0
                } else {
                    Operand::A1
                },
                1,
                false,
            );
        }
        let (file, halves) = match operand.kind {
            Kind::Gpr(index) => (general, run(index.into(), size)),
            Kind::RelativeGpr(_) => (general, EVERY),
            Kind::Shared(index) => ('s', run(index.into(), size)),
            Kind::Address(index) => ('a', run(index.into(), 1)),
            Kind::Predicate(index) | Kind::ScalarPredicate(index) => ('p', run(index.into(), 1)),
            Kind::Const(index) => ('c', run(index.into(), 1)),
            Kind::ConstAtA1(offset) => (
                'c',
                self.a1.map_or(EVERY, |a1| run(a1 + i32::from(offset), 1)),
            ),
            Kind::RelativeConst(_) => ('c', EVERY),
            _ => return None,
        };
        self.line.named.push(Named {
            is_half: operand.half,
            ..Named::of(file, halves, writes)
        });
        self.line.named.last_mut()
    }

    fn name_masked(&mut self, first: Operand, mask: u8, writes: bool) {
        for component in (0..4).filter(|component| mask >> component & 1 != 0) {
            self.name(first.advanced(component), 1, writes);
        }
    }

    fn read(&mut self, instruction: &Instruction) -> Line {
        let opcode = instruction.opcode;
        let features = self.shader.profile.features;
        self.line.is_alu = opcode.is_alu();
        self.line.is_scalar = features.scalar_alu && instruction.suits_scalar_alu();
        let fills = opcode.category() < 4
            && !self.line.is_scalar
            && !matches!(opcode.mnemonic(), "jump" | "br" | "braa" | "brao");
        self.line.slots = (if fills {
            instruction.slots()
        } else {
            instruction.nops
        })
        .into();
        match opcode.category() {
            0 => self.flow(instruction),
            1..=4 => self.arithmetic(instruction),
            5 => self.texture(instruction),
            6 => self.memory(instruction),
            _ if opcode == Opcode::AliasRt => _ = self.name(instruction.srcs[0], 1, false),
            _ => {
                if opcode == Opcode::AliasTex {
                    self.aliases.push((instruction.dst, instruction.srcs[0]));
                }
            }
        }
        let (for_result, for_sources) = self.waits(instruction);
        for named in self
            .line
            .named
            .iter_mut()
            .filter(|named| named.writes || named.file != 'c')
        {
            named.ended_by = if named.writes {
                for_result
            } else {
                for_sources
            };
        }
        if instruction.dst.kind == Kind::Address(1) {
            self.a1 = if let Kind::Immediate(value) = instruction.srcs[0].kind {
                Some(value as i32)
            } else {
                None
            };
        }
        std::mem::take(&mut self.line)
    }

    /// The flags that wait for its result, and for the reading of its sources.
    fn waits(&self, instruction: &Instruction) -> (Flags, Flags) {
        let name = instruction.opcode.mnemonic();
        let is_local_atomic = name.starts_with("atomic.") && name.matches('.').count() == 1;
        match (instruction.opcode.category(), instruction.dst.kind) {
            (1..=3, Kind::Shared(_) | Kind::ScalarPredicate(_)) | (4, _) => (Flags::SS, Flags::SS),
            (1, Kind::Address(1)) if self.is_early => (Flags::SS, Flags::empty()),
            (6, _) if name.starts_with("resinfo") => (Flags::SS, EITHER),
            (6, _) if name.starts_with("ray") => (Flags::SY, Flags::SY),
            (6, _)
                if is_local_atomic
                    || ["st", "ldl", "shfl", "get"]
                        .iter()
                        .any(|start| name.starts_with(start)) =>
            {
                (Flags::SS, Flags::SS)
            }
            (5 | 6, _) => (Flags::SY, EITHER),
            _ => (Flags::empty(), Flags::empty()),
        }
    }

    fn flow(&mut self, instruction: &Instruction) {
        let shader = self.shader;
        let features = self.shader.profile.features;
        for source in instruction.sources() {
            self.name(source, 1, false);
        }
        match instruction.opcode {
            Opcode::Predt | Opcode::Predf => {
                self.name(Operand::predicate(0), 1, false);
                let is_second = std::mem::replace(&mut self.is_predicated, true);
                self.line.nops_owed = if is_second && features.pred_second_quirk {
                    4
                } else {
                    0
                };
            }
            Opcode::Prede => {
                self.is_predicated = false;
                self.line.nops_owed = if features.pred_end_quirk { 6 } else { 0 };
            }
            Opcode::Shps => self.is_early = shader.early_preamble && shader.profile.generation >= 7,
            Opcode::Shpe => {
                self.is_early = false;
                self.line.named.push(Named::of('c', EVERY, false));
            }
            Opcode::End | Opcode::Chmask => {
                self.line.is_end = true;
                for output in &shader.directives.outputs {
                    self.name_masked(output.register, output.mask, false);
                }
            }
            _ => {}
        }
    }

    fn arithmetic(&mut self, instruction: &Instruction) {
        let name = instruction.opcode.mnemonic();
        let issues = i32::from(instruction.repeat) + 1;
        let late = if name.starts_with("mad") {
            self.shader.profile.distances.late_source.into()
        } else {
            0
        };
        let is_fetch = matches!(name, "bary.f" | "flat.b");
        for (source, position) in instruction.sources().zip(0..) {
            let advances = source.has(Modifiers::REPEAT) || name == "sct";
            let components = match (name, position) {
                ("flat.b", 1) => continue,
                ("bary.f", 1) if matches!(instruction.dst.kind, Kind::Null(_)) => continue,
                ("bary.f", 1) => 2,
                ("sct", _) => 4,
                _ => 1 + i32::from(advances) * (issues - 1),
            };
            if let Some(named) = self.name(source, components, false) {
                named.slot = if matches!(name, "swz" | "gat") {
                    position
                } else {
                    i32::from(position == 2) * late
                };
                named.step =
                    i32::from(advances && !source.is_relative()) * if source.half { 1 } else { 2 };
            }
        }
        for (destination, slot) in instruction.destinations().zip(0..) {
            if let Some(named) =
                self.name(destination, if name == "gat" { 4 } else { issues }, true)
            {
                let step = if destination.half || !named.is_general() {
                    1
                } else {
                    2
                };
                (named.slot, named.step) = if destination.is_relative() {
                    (issues - 1, 0)
                } else {
                    (slot, step)
                };
            }
        }
        if is_fetch && instruction.has(Flags::EI) {
            self.line.named.push(Named::of('v', 0..1, true));
        }
    }

    fn texture(&mut self, instruction: &Instruction) {
        let more = |flags: Flags| (instruction.flags & flags).bits().count_ones() as u8;
        let name = instruction.opcode.mnemonic();
        let axes = 2 + more(Flags::THREE_D);
        let coordinates = match name {
            _ if matches!(instruction.dst.kind, Kind::Null(_)) => 0,
            "getsize" => 1,
            _ if name.starts_with("ds") || name.starts_with("quad") => {
                8 - instruction.mask.leading_zeros() as u8
            }
            _ if name.starts_with("samg") => 11,
            _ => {
                axes + more(Flags::ARRAY | Flags::SHADOW | Flags::PROJECT)
                    + u8::from(name == "isamm")
            }
        };
        for (source, count) in
            instruction
                .srcs
                .into_iter()
                .zip([coordinates, 1 + axes * more(Flags::OFFSETS), 2])
        {
            for component in (0..count).map(|step| source.advanced(step)) {
                let alias = self.aliases.iter().find(|(alias, _)| *alias == component);
                self.name(alias.map_or(component, |&(_, source)| source), 1, false);
            }
        }
        self.aliases.clear();
        self.name(
            if instruction.has(Flags::A1) {
                Operand::A1
            } else {
                Operand::NONE
            },
            1,
            false,
        );
        self.name_masked(instruction.dst, instruction.mask, true);
    }

    fn memory(&mut self, instruction: &Instruction) {
        let name = instruction.opcode.mnemonic();
        let count = i32::from(instruction.count);
        let is_global =
            name.starts_with("ldg") || name.starts_with("stg") || name.starts_with("atomic.g");
        let address = if is_global {
            2
        } else {
            instruction.dimensions.max(1).into()
        };
        let words = if instruction.ty == Type::U64 { 2 } else { 1 };
        let data = match name {
            _ if name.ends_with("cmpxchg") => 2 * words,
            _ if name.starts_with("atomic") => words,
            _ => count.max(1),
        };
        let mut sources = instruction.srcs;
        if name.starts_with("atomic.b") {
            // The place of the result comes before the data.
            sources[1] = sources[1].advanced(words as u8);
        }
        for (source, components) in sources.into_iter().zip([address, data, 1, 2]) {
            self.name(source, components, false);
        }
        let written = match (name, instruction.srcs[3].kind) {
            ("ldg.k", Kind::Immediate(vectors)) => 4 * vectors as i32,
            ("ldc.k", _) => 4 * count,
            ("resinfo" | "resinfo.b", _) => 3,
            _ => count.max(words),
        };
        self.name(instruction.dst, written, true);
        if name == "ldlv" {
            self.line.named.push(Named::of('v', 0..1, false));
        }
    }
}
