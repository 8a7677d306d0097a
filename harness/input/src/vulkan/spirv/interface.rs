//! What a stage exchanges with its neighbour, as plain vectors at locations.

use shadersim::Stage;
use shadersim_backend::{Ending, Need};
use spirv::{BuiltIn, Decoration, Op, StorageClass};

use super::layout::{MAX_DEPTH, malformed_type};
use super::module::{EntryPoint, Module, Target};

/// More than any device has, in all their components.
const MAX_STEPS: usize = 4096;
/// The length of an array whose length is computed.
const COMPUTED_LENGTH: u32 = 1;

/// The type of a component.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Float { bits: u32 },
    Integer { bits: u32, is_signed: bool },
}

/// Where a value goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Location { location: u32, component: u32 },
    BuiltIn(BuiltIn),
}

/// A vector, or for a built-in other than the position an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub place: Place,
    pub scalar: Scalar,
    pub count: u32,
    /// Whether a patch has one, and not each vertex.
    pub is_per_patch: bool,
}

pub const FLOAT: Scalar = Scalar::Float { bits: 32 };

/// How many locations the stage takes. A type that cannot be laid out is the driver's to refuse.
pub fn needs(module: &Module<'_>, entry: &EntryPoint, stage: Stage) -> [Need; 2] {
    let count = |class| {
        let slots = slots(module, entry, stage, class).unwrap_or_default();
        let ends = slots.iter().map(|slot| match slot.place {
            Place::Location { location, .. } => location + 1,
            Place::BuiltIn(_) => 0,
        });
        ends.max().unwrap_or(0)
    };
    let of_outputs = if stage == Stage::Fragment {
        Need::ColourAttachments
    } else {
        Need::Locations
    };
    [
        Need::Locations(count(StorageClass::Input)),
        of_outputs(count(StorageClass::Output)),
    ]
}

/// The inputs or the outputs of one vertex and its patch. Of the built-ins, only those that one
/// stage writes for the next.
pub fn slots(
    module: &Module<'_>,
    entry: &EntryPoint,
    stage: Stage,
    class: StorageClass,
) -> Result<Vec<Slot>, Ending> {
    let has_several_vertices = match stage {
        Stage::TessControl => true,
        Stage::TessEval | Stage::Geometry => class == StorageClass::Input,
        _ => false,
    };
    let mut walk = Walk {
        module,
        slots: Vec::new(),
        location: 0,
        component: 0,
        is_per_patch: false,
        steps: 0,
    };
    for variable in &module.variables {
        if variable.class != class as u32 || !entry.interface.contains(&variable.id) {
            continue;
        }
        let target = (variable.id, None);
        walk.is_per_patch = walk.is_for_patch(target, variable.pointee);
        let of_one = match module.type_of(variable.pointee) {
            (Op::TypeArray, &[element, _]) if has_several_vertices && !walk.is_per_patch => element,
            _ => variable.pointee,
        };
        walk.decorated(target, of_one, 0)
            .ok_or_else(malformed_type)?;
    }
    Ok(walk.slots)
}

struct Walk<'a> {
    module: &'a Module<'a>,
    slots: Vec<Slot>,
    /// Where the next vector goes.
    location: u32,
    component: u32,
    is_per_patch: bool,
    steps: usize,
}

impl Walk<'_> {
    /// The decoration may be on a variable, or on the members of its block.
    fn is_for_patch(&self, variable: Target, mut id: u32) -> bool {
        if let (Op::TypeArray, &[element, _]) = self.module.type_of(id) {
            id = element;
        }
        let has = |target| self.module.decoration(target, Decoration::Patch).is_some();
        has(variable) || has((id, Some(0)))
    }

    /// A variable or a member.
    fn decorated(&mut self, target: Target, id: u32, depth: usize) -> Option<()> {
        let stated = |decoration| self.module.decoration(target, decoration);
        if let Some(builtin) = stated(Decoration::BuiltIn) {
            self.builtin(builtin, id);
            return Some(());
        }
        self.location = stated(Decoration::Location).unwrap_or(self.location);
        self.component = stated(Decoration::Component).unwrap_or(0);
        self.value(id, depth)
    }

    fn builtin(&mut self, number: u32, id: u32) {
        use BuiltIn::*;
        let length = match self.module.type_of(id) {
            (Op::TypeArray, &[_, length]) => self.module.constant(length),
            _ => None,
        };
        let (builtin, count) = match BuiltIn::from_u32(number) {
            Some(Position) => (Position, 4),
            Some(PointSize) => (PointSize, 1),
            Some(distance @ (ClipDistance | CullDistance)) => {
                (distance, length.unwrap_or(1).min(8))
            }
            _ => return,
        };
        self.slots.push(Slot {
            place: Place::BuiltIn(builtin),
            scalar: FLOAT,
            count,
            is_per_patch: false,
        });
    }

    fn value(&mut self, id: u32, depth: usize) -> Option<()> {
        self.steps += 1;
        if depth == MAX_DEPTH || self.steps > MAX_STEPS {
            return None;
        }
        let (element, count) = match self.module.type_of(id) {
            (Op::TypeArray, &[element, length]) => {
                let length = self.module.constant(length);
                (element, length.unwrap_or(COMPUTED_LENGTH))
            }
            (Op::TypeMatrix, &[column, count]) => (column, count),
            (Op::TypeStruct, members) => {
                for (index, &member) in (0..).zip(members) {
                    self.decorated((id, Some(index)), member, depth + 1)?;
                }
                return Some(());
            }
            (Op::TypeVector, &[scalar, count @ 2..=4]) => return self.vector(scalar, count),
            _ => return self.vector(id, 1),
        };
        for _ in 0..count {
            self.value(element, depth + 1)?;
        }
        Some(())
    }

    fn vector(&mut self, scalar: u32, count: u32) -> Option<()> {
        let (scalar, bits) = match self.module.type_of(scalar) {
            (Op::TypeFloat, &[bits, ..]) => (Scalar::Float { bits }, bits),
            (Op::TypeInt, &[bits, sign]) => {
                let is_signed = sign != 0;
                (Scalar::Integer { bits, is_signed }, bits)
            }
            _ => return None,
        };
        self.slots.push(Slot {
            place: Place::Location {
                location: self.location,
                component: self.component,
            },
            scalar,
            count,
            is_per_patch: self.is_per_patch,
        });
        let locations = bits.checked_mul(count)?.div_ceil(128).max(1);
        self.location = self.location.checked_add(locations)?;
        Some(())
    }
}
