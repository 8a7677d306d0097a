//! A plain evaluator of the typed IR, in single precision. It stands in for the Mali-400's vertex
//! processor, for which there is no back end.

use shadersim::Fault;
use shadersim_glsl::ir::{
    Bits, Block, Builtin, Expression, Index, Shader, Statement, Storage, VariableId,
};

/// A vertex that takes more statements than this is held to loop for ever.
const STEP_LIMIT: u32 = 1 << 22;

/// How a block ends.
#[derive(PartialEq)]
enum Flow {
    Next,
    Continue,
    Break,
}

/// One invocation after another of a shader that touches no texture and no buffer.
pub struct Evaluator<'a> {
    shader: &'a Shader,
    values: Vec<Bits>,
    /// By variable, then by element.
    variables: Vec<Vec<Bits>>,
    steps: u32,
}

impl<'a> Evaluator<'a> {
    pub fn new(shader: &'a Shader, uniforms: &[Bits]) -> Self {
        let variables = shader
            .variables
            .iter()
            .map(|variable| match variable.storage {
                Storage::Constant(ref table) => table.clone(),
                Storage::Uniform { first_slot } => {
                    uniforms[first_slot as usize..][..variable.length as usize].to_vec()
                }
                _ => vec![[0; 4]; variable.length as usize],
            });
        Self {
            shader,
            values: vec![[0; 4]; shader.values.len()],
            variables: variables.collect(),
            steps: 0,
        }
    }

    pub fn set(&mut self, variable: VariableId, elements: &[Bits]) {
        for (held, given) in self.variables[variable.0 as usize].iter_mut().zip(elements) {
            *held = *given;
        }
    }

    pub fn set_builtin(&mut self, builtin: Builtin, value: u32) {
        if let Some(variable) = self.shader.builtin(builtin) {
            self.set(variable, &[[value, 0, 0, 0]]);
        }
    }

    pub fn get(&self, variable: VariableId, element: u32) -> Option<Bits> {
        self.variables[variable.0 as usize]
            .get(element as usize)
            .copied()
    }

    pub fn builtin(&self, builtin: Builtin) -> Option<[f32; 4]> {
        Some(
            self.get(self.shader.builtin(builtin)?, 0)?
                .map(f32::from_bits),
        )
    }

    pub fn run(&mut self) -> Result<(), Fault> {
        self.steps = 0;
        self.block(&self.shader.body).map(drop)
    }

    fn block(&mut self, block: &Block) -> Result<Flow, Fault> {
        self.steps += 1 + block.len() as u32;
        if self.steps > STEP_LIMIT {
            return Err(Fault::Timeout(format!(
                "the vertex shader still runs after {STEP_LIMIT} statements"
            )));
        }
        for statement in block {
            match self.statement(statement)? {
                Flow::Next => {}
                leaves => return Ok(leaves),
            }
        }
        Ok(Flow::Next)
    }

    fn statement(&mut self, statement: &Statement) -> Result<Flow, Fault> {
        match *statement {
            Statement::Let(value, Expression::Load { variable, element }) => {
                self.values[value.0 as usize] = *self.element(variable, element);
            }
            Statement::Let(value, ref expression) => {
                let operand = |id| Some((self.shader.value(id).ty, self.values[id.0 as usize]));
                let result = expression.fold(self.shader.value(value).ty, operand);
                self.values[value.0 as usize] = result.unwrap_or_default();
            }
            Statement::Store {
                variable,
                element,
                mask,
                value,
            } => {
                let value = self.values[value.0 as usize];
                let held = self.element(variable, element);
                for lane in (0..4).filter(|lane| mask >> lane & 1 != 0) {
                    held[lane] = value[lane];
                }
            }
            Statement::If {
                condition,
                ref accept,
                ref reject,
            } => {
                return self.block(if self.values[condition.0 as usize][0] != 0 {
                    accept
                } else {
                    reject
                });
            }
            Statement::Loop {
                ref body,
                ref continuing,
            } => {
                while self.block(body)? != Flow::Break && self.block(continuing)? != Flow::Break {}
            }
            Statement::Break => return Ok(Flow::Break),
            Statement::Continue => return Ok(Flow::Continue),
            _ => {}
        }
        Ok(Flow::Next)
    }

    /// An index that is out of bounds names the last element.
    fn element(&mut self, variable: VariableId, index: Index) -> &mut Bits {
        let dynamic = index
            .dynamic
            .map_or(0, |value| self.values[value.0 as usize][0]);
        let elements = &mut self.variables[variable.0 as usize];
        let last = elements.len() - 1;
        &mut elements[last.min(index.constant.wrapping_add(dynamic) as usize)]
    }
}
