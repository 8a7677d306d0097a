//! Shaders that complete a pipeline around a tessellation or geometry shader.
//!
//! A driver removes an output that the next stage does not read, and folds an input that is
//! constant or equal to another. So a producer gives each component a varying value of its own,
//! and a consumer's position depends on every component.

use std::collections::HashMap;

use spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, MAGIC_NUMBER,
    MemoryModel, Op, StorageClass,
};

use super::interface::{FLOAT, Place, Scalar, Slot};

const VERSION_1_0: u32 = 0x1_0000;
const INT: Scalar = Scalar::Integer {
    bits: 32,
    is_signed: true,
};
/// `gl_MaxPatchVertices`.
const MAX_PATCH_SIZE: u32 = 32;
const POSITION: Slot = builtin(BuiltIn::Position, FLOAT, 4);

/// Tells whether the shader under test states an execution mode.
type Modes<'a> = &'a dyn Fn(ExecutionMode) -> bool;

const fn builtin(builtin: BuiltIn, scalar: Scalar, count: u32) -> Slot {
    Slot {
        place: Place::BuiltIn(builtin),
        scalar,
        count,
        is_per_patch: false,
    }
}

/// A vertex shader that writes these slots.
pub fn vertex(slots: &[Slot]) -> Vec<u32> {
    let mut writer = Writer::new();
    let mut seed = writer.load_builtin(BuiltIn::VertexIndex);
    for slot in slots {
        writer.produce(slot, None, &mut seed);
    }
    writer.finish(ExecutionModel::Vertex, &[])
}

/// A control shader that writes these slots for some vertices.
pub fn control(slots: &[Slot], vertices: u32, has: Modes<'_>) -> Vec<u32> {
    let mut writer = Writer::new();
    let mut of_patch = writer.load_builtin(BuiltIn::PrimitiveId);
    let vertex = writer.load_builtin(BuiltIn::InvocationId);
    let mut of_vertex = writer.compute(Op::IAdd, INT, &[of_patch, vertex]);
    let levels = [(BuiltIn::TessLevelOuter, 4), (BuiltIn::TessLevelInner, 2)];
    let levels = levels.map(|(level, count)| Slot {
        is_per_patch: true,
        ..builtin(level, FLOAT, count)
    });
    for slot in slots.iter().chain(&levels) {
        if slot.is_per_patch {
            writer.produce(slot, None, &mut of_patch);
        } else {
            writer.produce(slot, Some((vertices, vertex)), &mut of_vertex);
        }
    }
    let mut modes = missing_modes(has);
    modes.push(vec![ExecutionMode::OutputVertices as u32, vertices]);
    writer.finish(ExecutionModel::TessellationControl, &modes)
}

/// An evaluation shader that reads these slots.
pub fn evaluation(slots: &[Slot], has: Modes<'_>) -> Vec<u32> {
    let mut writer = Writer::new();
    let vertex = writer.load_builtin(BuiltIn::PrimitiveId);
    let mut sum = vertex;
    for slot in slots {
        let of_vertex = (!slot.is_per_patch).then_some((MAX_PATCH_SIZE, vertex));
        for pointer in writer.components(slot, StorageClass::Input, of_vertex) {
            let value = writer.compute(Op::Load, slot.scalar, &[pointer]);
            let value = writer.convert(value, slot.scalar, INT);
            sum = writer.compute(Op::IAdd, INT, &[sum, value]);
        }
    }
    writer.produce(&POSITION, None, &mut sum);
    let modes = missing_modes(has);
    writer.finish(ExecutionModel::TessellationEvaluation, &modes)
}

/// Those that one of the two stages of tessellation must state.
fn missing_modes(has: Modes<'_>) -> Vec<Vec<u32>> {
    use ExecutionMode::*;
    let choices: [&[ExecutionMode]; 3] = [
        &[Triangles, Quads, Isolines],
        &[SpacingEqual, SpacingFractionalEven, SpacingFractionalOdd],
        &[VertexOrderCcw, VertexOrderCw],
    ];
    let open = choices
        .into_iter()
        .filter(|modes| !modes.iter().copied().any(has));
    open.map(|modes| vec![modes[0] as u32]).collect()
}

/// A module with one function, in the sections that SPIR-V prescribes.
struct Writer {
    last_id: u32,
    capabilities: Vec<Capability>,
    interface: Vec<u32>,
    decorations: Vec<u32>,
    declarations: Vec<u32>,
    code: Vec<u32>,
    /// Of types and constants, by their instruction.
    ids: HashMap<(Op, Vec<u32>), u32>,
}

fn emit(section: &mut Vec<u32>, op: Op, operands: &[u32]) {
    section.push((operands.len() as u32 + 1) << 16 | op as u32);
    section.extend(operands);
}

impl Writer {
    fn new() -> Self {
        Self {
            last_id: 0,
            capabilities: vec![Capability::Shader],
            interface: Vec::new(),
            decorations: Vec::new(),
            declarations: Vec::new(),
            code: Vec::new(),
            ids: HashMap::new(),
        }
    }

    fn id(&mut self) -> u32 {
        self.last_id += 1;
        self.last_id
    }

    fn require(&mut self, capability: Capability) {
        if !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
        }
    }

    /// A type or a constant, which is declared once.
    fn declare(&mut self, op: Op, operands: &[u32]) -> u32 {
        if let Some(&id) = self.ids.get(&(op, operands.to_vec())) {
            return id;
        }
        let id = self.id();
        self.ids.insert((op, operands.to_vec()), id);
        let mut all = operands.to_vec();
        all.insert(usize::from(op == Op::Constant), id);
        emit(&mut self.declarations, op, &all);
        id
    }

    fn scalar(&mut self, scalar: Scalar) -> u32 {
        match scalar {
            Scalar::Float { bits: 16 } => self.require(Capability::Float16),
            Scalar::Float { bits: 64 } => self.require(Capability::Float64),
            Scalar::Integer { bits: 16, .. } => self.require(Capability::Int16),
            Scalar::Integer { bits: 64, .. } => self.require(Capability::Int64),
            _ => {}
        }
        match scalar {
            Scalar::Float { bits } => self.declare(Op::TypeFloat, &[bits]),
            Scalar::Integer { bits, is_signed } => {
                self.declare(Op::TypeInt, &[bits, is_signed.into()])
            }
        }
    }

    fn constant(&mut self, value: u32) -> u32 {
        let int = self.scalar(INT);
        self.declare(Op::Constant, &[int, value])
    }

    fn array(&mut self, element: u32, length: u32) -> u32 {
        let length = self.constant(length);
        self.declare(Op::TypeArray, &[element, length])
    }

    fn instruction(&mut self, op: Op, result_type: u32, operands: &[u32]) -> u32 {
        let id = self.id();
        emit(&mut self.code, op, &[&[result_type, id], operands].concat());
        id
    }

    fn compute(&mut self, op: Op, result: Scalar, operands: &[u32]) -> u32 {
        let result_type = self.scalar(result);
        self.instruction(op, result_type, operands)
    }

    /// One of the two types is [`INT`].
    fn convert(&mut self, value: u32, from: Scalar, to: Scalar) -> u32 {
        let op = match (from, to) {
            (Scalar::Float { .. }, _) => Op::ConvertFToS,
            (_, Scalar::Float { .. }) => Op::ConvertSToF,
            _ if from == to => return value,
            (Scalar::Integer { bits: 32, .. }, Scalar::Integer { bits: 32, .. }) => Op::Bitcast,
            _ => Op::SConvert,
        };
        self.compute(op, to, &[value])
    }

    fn load_builtin(&mut self, name: BuiltIn) -> u32 {
        let pointer = self.components(&builtin(name, INT, 1), StorageClass::Input, None);
        self.compute(Op::Load, INT, &pointer)
    }

    /// Declares a variable, and gives a pointer to each of its components. `of_vertex` makes it an
    /// array of some length, and has the id of the index.
    fn components(
        &mut self,
        slot: &Slot,
        class: StorageClass,
        of_vertex: Option<(u32, u32)>,
    ) -> Vec<u32> {
        use BuiltIn::{ClipDistance, CullDistance, TessLevelInner, TessLevelOuter};
        let scalar = self.scalar(slot.scalar);
        let mut whole = match slot.place {
            Place::BuiltIn(ClipDistance | CullDistance | TessLevelInner | TessLevelOuter) => {
                self.array(scalar, slot.count)
            }
            _ if slot.count == 1 => scalar,
            _ => self.declare(Op::TypeVector, &[scalar, slot.count]),
        };
        let is_composite = whole != scalar;
        if let Some((length, _)) = of_vertex {
            whole = self.array(whole, length);
        }
        let variable = self.variable(slot, class, whole);
        let pointer = self.declare(Op::TypePointer, &[class as u32, scalar]);
        let component = |index| {
            let mut chain = vec![variable];
            chain.extend(of_vertex.map(|(_, vertex)| vertex));
            chain.extend(is_composite.then(|| self.constant(index)));
            self.instruction(Op::AccessChain, pointer, &chain)
        };
        (0..slot.count).map(component).collect()
    }

    fn variable(&mut self, slot: &Slot, class: StorageClass, pointee: u32) -> u32 {
        let pointer = self.declare(Op::TypePointer, &[class as u32, pointee]);
        let id = self.id();
        emit(
            &mut self.declarations,
            Op::Variable,
            &[pointer, id, class as u32],
        );
        self.interface.push(id);
        let mut decorate = |decoration: Decoration, operands: &[u32]| {
            let all = [&[id, decoration as u32], operands].concat();
            emit(&mut self.decorations, Op::Decorate, &all);
        };
        if slot.is_per_patch {
            decorate(Decoration::Patch, &[]);
        }
        match slot.place {
            Place::Location {
                location,
                component,
            } => {
                decorate(Decoration::Location, &[location]);
                if component > 0 {
                    decorate(Decoration::Component, &[component]);
                }
            }
            Place::BuiltIn(builtin) => decorate(Decoration::BuiltIn, &[builtin as u32]),
        }
        id
    }

    /// Writes each component of an output, with the next value of a sequence.
    fn produce(&mut self, slot: &Slot, of_vertex: Option<(u32, u32)>, seed: &mut u32) {
        for pointer in self.components(slot, StorageClass::Output, of_vertex) {
            let step = self.constant(1);
            *seed = self.compute(Op::IAdd, INT, &[*seed, step]);
            let value = self.convert(*seed, INT, slot.scalar);
            emit(&mut self.code, Op::Store, &[pointer, value]);
        }
    }

    fn finish(mut self, model: ExecutionModel, modes: &[Vec<u32>]) -> Vec<u32> {
        if model != ExecutionModel::Vertex {
            self.require(Capability::Tessellation);
        }
        let void = self.declare(Op::TypeVoid, &[]);
        let signature = self.declare(Op::TypeFunction, &[void]);
        let function = self.id();
        let label = self.id();

        let mut words = vec![MAGIC_NUMBER, VERSION_1_0, 0, self.last_id + 1, 0];
        for &capability in &self.capabilities {
            emit(&mut words, Op::Capability, &[capability as u32]);
        }
        let memory = [AddressingModel::Logical as u32, MemoryModel::GLSL450 as u32];
        emit(&mut words, Op::MemoryModel, &memory);
        let entry = [model as u32, function, u32::from_le_bytes(*b"main"), 0];
        emit(
            &mut words,
            Op::EntryPoint,
            &[&entry[..], &self.interface].concat(),
        );
        for mode in modes {
            emit(
                &mut words,
                Op::ExecutionMode,
                &[&[function], &mode[..]].concat(),
            );
        }
        words.extend(self.decorations);
        words.extend(self.declarations);
        emit(&mut words, Op::Function, &[void, function, 0, signature]);
        emit(&mut words, Op::Label, &[label]);
        words.extend(self.code);
        emit(&mut words, Op::Return, &[]);
        emit(&mut words, Op::FunctionEnd, &[]);
        words
    }
}
