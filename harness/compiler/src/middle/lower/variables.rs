//! Variables: where each lives, and what those in registers hold at the point being lowered.

use shadersim_glsl::Program;
use shadersim_glsl::ir::{
    BinaryOp, Index, Precision, Scalar, Shader, Storage, Variable, VariableId,
};

use super::{Lanes, Lowering};
use crate::Error;
use crate::middle::{Array, Builder, Op, Port, Src};

/// No input or output is longer on any GPU.
const MAX_INTERFACE_ELEMENTS: u32 = 256;

/// One lane of one element of a tracked variable: four times the element's number, plus the lane.
pub(super) type Cell = usize;

#[derive(Clone, Copy)]
enum Home {
    /// In cells, from this one on.
    Tracked(Cell),
    /// One of the function's arrays.
    Memory(u32),
    /// A uniform, a constant or an input.
    ReadOnly,
}

/// The contents of the tracked variables, with a log through which they can be taken back to an
/// earlier point.
pub(super) struct Variables {
    homes: Vec<Home>,
    cells: Vec<Src>,
    /// The variable of each four cells.
    owners: Vec<VariableId>,
    /// Each write, and what the cell held before it.
    log: Vec<(Cell, Src)>,
    /// The constant arrays that have been given uniform slots, and the first slot of each.
    tables: Vec<(VariableId, u32)>,
    first_table_slot: u32,
}

impl Variables {
    pub fn new(
        program: &Program,
        shader: &Shader,
        in_memory: &[VariableId],
        b: &mut Builder,
    ) -> Result<Self, Error> {
        let mut homes = Vec::new();
        let mut cells = Vec::new();
        let mut owners = Vec::new();
        for (
            id,
            &Variable {
                ty,
                length,
                ref storage,
                ref name,
                ..
            },
        ) in shader.variables()
        {
            if matches!(
                storage,
                Storage::Input | Storage::Output | Storage::Builtin(_)
            ) && length > MAX_INTERFACE_ELEMENTS
            {
                return Err(Error::unsupported(format!(
                    "`{name}`, an input or output of {length} elements"
                )));
            }
            homes.push(match storage {
                _ if in_memory.contains(&id) => {
                    b.function.arrays.push(Array {
                        ty,
                        length,
                        shared: *storage == Storage::Shared,
                    });
                    Home::Memory(b.function.arrays.len() as u32 - 1)
                }
                Storage::Constant(_) | Storage::Uniform { .. } | Storage::Input => Home::ReadOnly,
                Storage::Builtin(builtin) if !builtin.is_output() => Home::ReadOnly,
                _ => {
                    let first = cells.len();
                    owners.resize(owners.len() + length as usize, id);
                    cells.resize(4 * owners.len(), b.undefined(ty.with_lanes(1)));
                    Home::Tracked(first)
                }
            });
        }
        let first_table_slot = program.uniform_slots.len() as u32;
        Ok(Self {
            homes,
            cells,
            owners,
            log: Vec::new(),
            tables: Vec::new(),
            first_table_slot,
        })
    }

    pub fn get(&self, cell: Cell) -> Src {
        self.cells[cell]
    }

    pub fn set(&mut self, cell: Cell, src: Src) {
        if self.cells[cell] != src {
            self.log
                .push((cell, std::mem::replace(&mut self.cells[cell], src)));
        }
    }

    pub fn owner(&self, cell: Cell) -> VariableId {
        self.owners[cell / 4]
    }

    /// The first cell of a variable, if it is tracked.
    pub fn first_cell(&self, variable: VariableId) -> Option<Cell> {
        if let Home::Tracked(first) = self.homes[variable.0 as usize] {
            Some(first)
        } else {
            None
        }
    }

    /// The array of a variable, if it is in memory.
    pub fn array(&self, variable: VariableId) -> Option<u32> {
        if let Home::Memory(array) = self.homes[variable.0 as usize] {
            Some(array)
        } else {
            None
        }
    }

    /// Names the present point.
    pub fn mark(&self) -> usize {
        self.log.len()
    }

    /// The cells written since `mark` with what they now hold, sorted.
    pub fn changes(&self, mark: usize) -> Vec<(Cell, Src)> {
        let mut changes: Vec<_> = self.log[mark..]
            .iter()
            .map(|&(cell, _)| (cell, self.cells[cell]))
            .collect();
        changes.sort_unstable();
        changes.dedup();
        changes
    }

    /// Undoes the writes since `mark`.
    pub fn rewind(&mut self, mark: usize) {
        for (cell, before) in self.log.drain(mark..).rev() {
            self.cells[cell] = before;
        }
    }
}

impl Lowering<'_> {
    /// `constant + dynamic` as one `int`.
    pub(super) fn element(&mut self, index: Index) -> Src {
        let dynamic = self.dynamic(index);
        self.builder
            .binary_with(BinaryOp::Add, Scalar::Int, dynamic, index.constant)
    }

    /// The part of an index that the front end did not know.
    pub(super) fn dynamic(&mut self, index: Index) -> Src {
        match index.dynamic {
            Some(value) => self.vector(value),
            None => self.builder.int(0),
        }
    }

    /// The element that `index` names, if it is known. One that is out of bounds becomes the last.
    fn known_element(&self, id: VariableId, index: Index) -> Option<u32> {
        let dynamic = match index.dynamic {
            Some(value) => self
                .builder
                .function
                .splat_bits(self.values[value.0 as usize][0])?,
            None => 0,
        };
        Some(
            index
                .constant
                .wrapping_add(dynamic)
                .min(self.shader.variable(id).length - 1),
        )
    }

    /// Notes an unknown index, and returns whether the variable is to stay in registers all the
    /// same.
    fn selects_element(&mut self, id: VariableId) -> bool {
        let variable = self.shader.variable(id);
        let stays =
            variable.storage != Storage::Private || variable.length <= self.target.select_limit;
        if !stays && !self.needs_memory.contains(&id) {
            self.needs_memory.push(id);
        }
        stays
    }

    /// An element of a variable that is not in memory.
    pub(super) fn load_element(&mut self, id: VariableId, element: u32) -> Lanes {
        let variable = self.shader.variable(id);
        if let Some(first) = self.variables.first_cell(id) {
            return self.variables.cells[first + 4 * element as usize..]
                [..variable.ty.lanes.into()]
                .into();
        }
        let op = match &variable.storage {
            Storage::Constant(table) => Op::Constant(table[element as usize]),
            Storage::Uniform { first_slot } => Op::Uniform(first_slot + element),
            _ => Op::Input(Port {
                variable: id,
                element,
            }),
        };
        let whole = self.builder.build(op, variable.ty, &[]);
        self.builder.function.split(whole)
    }

    pub(super) fn load(&mut self, id: VariableId, index: Index) -> Lanes {
        let variable = self.shader.variable(id);
        let op = match (
            self.variables.array(id),
            self.known_element(id, index),
            &variable.storage,
        ) {
            (Some(array), ..) => Op::LoadArray(array),
            (_, Some(element), _) => return self.load_element(id, element),
            (.., &Storage::Uniform { first_slot }) => Op::IndexedUniform {
                first: first_slot,
                length: variable.length,
            },
            (.., Storage::Constant(_)) => Op::IndexedUniform {
                first: self.table_slot(id),
                length: variable.length,
            },
            _ => return self.load_by_selects(id, index),
        };
        let element = self.element(index);
        let whole = self.builder.build(op, variable.ty, &[element]);
        self.builder.function.split(whole)
    }

    fn table_slot(&mut self, id: VariableId) -> u32 {
        if let Some(&(_, slot)) = self.variables.tables.iter().find(|table| table.0 == id) {
            return slot;
        }
        let slot = self.variables.first_table_slot + self.builder.function.tables.len() as u32;
        if let Storage::Constant(table) = &self.shader.variable(id).storage {
            self.builder.function.tables.extend(table);
        }
        self.variables.tables.push((id, slot));
        slot
    }

    fn load_by_selects(&mut self, id: VariableId, index: Index) -> Lanes {
        let mut result = self.load_element(id, 0);
        if self.selects_element(id) {
            for element in 1..self.shader.variable(id).length {
                let candidate = self.load_element(id, element);
                result = self.select_element(id, index, element, candidate, result);
            }
        }
        result
    }

    /// `index == element ? accept : reject`
    fn select_element(
        &mut self,
        id: VariableId,
        index: Index,
        element: u32,
        accept: Lanes,
        reject: Lanes,
    ) -> Lanes {
        let variable = self.shader.variable(id);
        let dynamic = self.dynamic(index);
        self.builder.medium = variable.precision == Precision::Medium;
        let hit = self.builder.binary_with(
            BinaryOp::Equal,
            Scalar::Int,
            dynamic,
            element.wrapping_sub(index.constant),
        );
        let scalar = variable.ty.scalar;
        self.map(
            [(scalar, accept), (scalar, reject)],
            |b, [accept, reject]| b.select(scalar, hit, accept, reject),
        )
    }

    pub(super) fn store(&mut self, id: VariableId, index: Index, mask: u8, lanes: &Lanes) {
        let variable = self.shader.variable(id);
        if let Some(array) = self.variables.array(id) {
            let args = [
                self.element(index),
                self.builder.compose(variable.ty.scalar, lanes),
            ];
            self.builder.effect(Op::StoreArray { array, mask }, &args);
        } else if let Some(element) = self.known_element(id, index) {
            self.store_element(id, element, mask, lanes);
        } else if self.selects_element(id) {
            for element in 0..variable.length {
                let before = self.load_element(id, element);
                let after = self.select_element(id, index, element, lanes.clone(), before);
                self.store_element(id, element, mask, &after);
            }
        }
    }

    fn store_element(&mut self, id: VariableId, element: u32, mask: u8, lanes: &Lanes) {
        let Some(first) = self.variables.first_cell(id) else {
            return;
        };
        for (lane, &src) in lanes
            .iter()
            .enumerate()
            .filter(|(lane, _)| mask & 1 << lane != 0)
        {
            self.variables.set(first + 4 * element as usize + lane, src);
        }
    }
}
