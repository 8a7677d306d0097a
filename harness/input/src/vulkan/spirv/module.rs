//! As much of a module as the pipeline around it depends on.
//!
//! This makes sure that a module is whole, and is no validator. It passes over any instruction
//! that it has no use for, so new extensions need nothing here.

use std::collections::{BTreeSet, HashMap};

use spirv::{Capability, Decoration, ExecutionMode, MAGIC_NUMBER, Op};

const HEADER_WORDS: usize = 5;
/// SPIR-V's own limit on ids. Mesa allocates by the bound that a module states.
const MAX_BOUND: u32 = 1 << 22;
const MAX_ENTRY_POINTS: usize = 1 << 16;

pub struct EntryPoint {
    pub model: u32,
    pub function: u32,
    pub name: String,
    /// The ids of its inputs and outputs and, from SPIR-V 1.4 on, of its other variables.
    pub interface: Vec<u32>,
}

/// A variable outside the functions.
#[derive(Clone, Copy)]
pub struct Variable {
    pub id: u32,
    pub class: u32,
    /// The type of its value.
    pub pointee: u32,
}

/// What a decoration is about: an id, or a member of the structure that has it.
pub type Target = (u32, Option<u32>);

#[derive(Default)]
pub struct Module<'a> {
    /// In the order of their names.
    pub entry_points: Vec<EntryPoint>,
    pub variables: Vec<Variable>,
    capabilities: Vec<u32>,
    modes: HashMap<(u32, u32), &'a [u32]>,
    /// The operands of each type, after its id.
    types: HashMap<u32, (Op, &'a [u32])>,
    /// The low word of each scalar constant.
    constants: HashMap<u32, u32>,
    /// The first operand of each, or 0.
    decorations: HashMap<(Target, u32), u32>,
    /// The operands of each instruction of each function.
    functions: HashMap<u32, Vec<&'a [u32]>>,
    /// The functions that some call names.
    callees: BTreeSet<u32>,
}

impl<'a> Module<'a> {
    /// The error says why this is no whole module.
    pub fn parse(words: &'a [u32]) -> Result<Self, String> {
        let cut_short = || "this SPIR-V is cut short".to_owned();
        let (header, mut rest) = words.split_at_checked(HEADER_WORDS).ok_or_else(cut_short)?;
        if header[0] != MAGIC_NUMBER || header[3] > MAX_BOUND {
            return Err("the header of this SPIR-V is damaged".to_owned());
        }
        let mut module = Self::default();
        let mut function = None;
        while let Some(&first) = rest.first() {
            let place = 4 * (words.len() - rest.len());
            let malformed =
                || format!("the instruction at byte {place} of this SPIR-V is malformed");
            let length = (first >> 16) as usize;
            let (instruction, after) = rest.split_at_checked(length).ok_or_else(cut_short)?;
            let operands = instruction.get(1..).ok_or_else(malformed)?;
            rest = after;
            match (Op::from_u32(first & 0xffff), function) {
                (Some(Op::Function), None) => {
                    function = Some(*operands.get(1).ok_or_else(malformed)?);
                }
                (Some(Op::FunctionEnd), _) => function = None,
                (op, Some(id)) => {
                    module.functions.entry(id).or_default().push(operands);
                    let callee = operands.get(2).filter(|_| op == Some(Op::FunctionCall));
                    module.callees.extend(callee);
                }
                (Some(op), None) => module.declare(op, operands).ok_or_else(malformed)?,
                (None, None) => {}
            }
        }
        let entries = module.entry_points.iter().map(|entry| &entry.function);
        let mut needed = entries.chain(&module.callees);
        if function.is_some() || needed.any(|id| !module.functions.contains_key(id)) {
            return Err(cut_short());
        }
        if module.entry_points.is_empty() {
            return Err("this SPIR-V has no entry point".to_owned());
        }
        module
            .entry_points
            .sort_by(|one, other| one.name.cmp(&other.name));
        Ok(module)
    }

    fn declare(&mut self, op: Op, operands: &'a [u32]) -> Option<()> {
        match (op, operands) {
            (Op::Capability, &[capability]) => self.capabilities.push(capability),
            (Op::EntryPoint, &[model, function, ref rest @ ..])
                if self.entry_points.len() < MAX_ENTRY_POINTS =>
            {
                let bytes = rest.iter().flat_map(|word| word.to_le_bytes());
                let name = Vec::from_iter(bytes.take_while(|&byte| byte != 0));
                self.entry_points.push(EntryPoint {
                    model,
                    function,
                    interface: rest.get(name.len() / 4 + 1..)?.to_vec(),
                    name: String::from_utf8(name).ok()?,
                });
            }
            (Op::ExecutionMode, &[function, mode, ref rest @ ..]) => {
                self.modes.insert((function, mode), rest);
            }
            (Op::Decorate, &[id, decoration, ref rest @ ..]) => {
                self.decorate((id, None), decoration, rest);
            }
            (Op::MemberDecorate, &[id, member, decoration, ref rest @ ..]) => {
                self.decorate((id, Some(member)), decoration, rest);
            }
            (Op::Constant | Op::SpecConstant, &[_, id, value, ..]) => {
                self.constants.insert(id, value);
            }
            (Op::Variable, &[pointer, id, class, ..]) => {
                let (Op::TypePointer, &[_, pointee]) = self.type_of(pointer) else {
                    return None;
                };
                self.variables.push(Variable { id, class, pointee });
            }
            (_, &[id, ref rest @ ..]) if op.is_type() && op != Op::TypeForwardPointer => {
                self.types.insert(id, (op, rest));
            }
            (Op::Capability | Op::EntryPoint | Op::ExecutionMode | Op::Variable, _)
            | (Op::Decorate | Op::MemberDecorate | Op::Constant | Op::SpecConstant, _) => {
                return None;
            }
            _ => {}
        }
        Some(())
    }

    fn decorate(&mut self, target: Target, decoration: u32, operands: &[u32]) {
        let value = operands.first().copied().unwrap_or(0);
        self.decorations.insert((target, decoration), value);
    }

    /// The instruction that declares a type, or `Nop` if none does.
    pub fn type_of(&self, id: u32) -> (Op, &'a [u32]) {
        self.types.get(&id).copied().unwrap_or((Op::Nop, &[]))
    }

    /// A specialisation constant has its default value. One that is computed has none.
    pub fn constant(&self, id: u32) -> Option<u32> {
        self.constants.get(&id).copied()
    }

    pub fn decoration(&self, target: Target, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(target, decoration as u32)).copied()
    }

    pub fn has_capability(&self, capability: Capability) -> bool {
        self.capabilities.contains(&(capability as u32))
    }

    pub fn mode(&self, entry: &EntryPoint, mode: ExecutionMode) -> Option<&'a [u32]> {
        self.modes.get(&(entry.function, mode as u32)).copied()
    }

    pub fn has_mode(&self, entry: &EntryPoint, mode: ExecutionMode) -> bool {
        self.mode(entry, mode).is_some()
    }

    /// The variables that an entry point may use. All of them, unless it shares its module. A
    /// literal that looks like an id can only add to them.
    pub fn variables_of(&self, entry: &EntryPoint) -> Vec<Variable> {
        if self.entry_points.len() == 1 {
            return self.variables.clone();
        }
        let mut named = BTreeSet::from([entry.function]);
        let mut unread = vec![entry.function];
        while let Some(function) = unread.pop() {
            let instructions = self.functions.get(&function).into_iter().flatten();
            for &word in instructions.copied().flatten() {
                if named.insert(word) && self.callees.contains(&word) {
                    unread.push(word);
                }
            }
        }
        let variables = self.variables.iter().copied();
        variables.filter(|it| named.contains(&it.id)).collect()
    }
}
