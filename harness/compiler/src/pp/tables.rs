//! Where a shader expects its varyings and uniforms. Each takes a vec4 of its own.

use std::ops::Range;

use shadersim::pp::Interface;
use shadersim_glsl::Program;
use shadersim_glsl::ir::{Bits, Scalar, Shader};

use super::select::as_float;
use crate::Error;
use crate::middle::{Function, Port};

/// The index of a scalar varying has six bits.
const VARYING_LIMIT: usize = 16;
const UNIFORM_LIMIT: u32 = i16::MAX as u32;

#[derive(Clone, Debug)]
pub struct Tables {
    /// The input in each row, in the order of their first reads.
    varyings: Vec<Port>,
    /// Row `i` is slot `i`. This is what it holds, up to the last row that is read.
    uniform_types: Vec<Scalar>,
    /// The constant arrays, and the slot at which they start.
    constants: (usize, Vec<Bits>),
}

impl Tables {
    pub fn new(program: &Program, function: &Function) -> Self {
        let constants = (program.uniform_slots.len(), function.tables.clone());
        Self {
            varyings: Vec::new(),
            uniform_types: Vec::new(),
            constants,
        }
    }

    /// The row of an input.
    pub fn varying(&mut self, port: Port) -> Result<i16, Error> {
        if !self.varyings.contains(&port) {
            self.varyings.push(port);
        }
        let row = self
            .varyings
            .iter()
            .take(VARYING_LIMIT)
            .position(|&known| known == port);
        row.map(|row| row as i16)
            .ok_or_else(|| Error::Lacks(format!("room for more than {VARYING_LIMIT} varyings")))
    }

    /// The first row of some slots that hold this type.
    pub fn uniform(&mut self, slots: Range<u32>, scalar: Scalar) -> Result<i16, Error> {
        if slots.end > UNIFORM_LIMIT {
            return Err(Error::Lacks(format!(
                "room for more than {UNIFORM_LIMIT} uniforms"
            )));
        }
        self.uniform_types.resize(
            self.uniform_types.len().max(slots.end as usize),
            Scalar::Float,
        );
        self.uniform_types[slots.start as usize..slots.end as usize].fill(scalar);
        Ok(slots.start as i16)
    }

    /// States the sizes of the tables.
    pub fn describe(&self, program: &Program, interface: &mut Interface) {
        interface.varyings = Some(self.varyings.len() as u32);
        interface.uniforms = Some(self.uniform_types.len() as u32);
        interface.samplers = Some(program.samplers.len() as u32);
    }

    pub fn varying_components(&self, shader: &Shader) -> Vec<Option<(Port, u8)>> {
        let row = |&port: &Port| {
            [0, 1, 2, 3].map(|lane| {
                (lane < shader.variable(port.variable).ty.lanes).then_some((port, lane))
            })
        };
        self.varyings.iter().flat_map(row).collect()
    }

    pub fn uniforms(&self, slots: &[Bits]) -> Vec<[f32; 4]> {
        let (first_constant, constants) = &self.constants;
        let rows = slots
            .iter()
            .take(*first_constant)
            .chain(constants)
            .zip(&self.uniform_types);
        rows.map(|(bits, &scalar)| bits.map(|lane| as_float(scalar, lane)))
            .collect()
    }
}
