//! The part of a vertex shader that computes its position.
//!
//! Placing a triangle runs the vertex shader dozens of times. Most of a large one lights and
//! textures, and can be left out.

use std::collections::BTreeSet;

use shadersim_glsl::Program;
use shadersim_glsl::ir::{
    Block, Builtin, Expression, Statement, Storage, ValueId, VariableId, walk,
};

/// The same interface with only that part of the vertex shader, and no fragment shader.
pub(super) struct PositionSlice {
    pub program: Program,
    /// The variables on which the position depends.
    variables: BTreeSet<VariableId>,
    values: BTreeSet<ValueId>,
    pub reads_textures: bool,
}

impl PositionSlice {
    pub fn of(program: &Program) -> Self {
        let mut slice = Self {
            program: program.clone(),
            variables: BTreeSet::new(),
            values: BTreeSet::new(),
            reads_textures: false,
        };
        slice.program.fragment = None;
        if slice.is_whole() {
            slice.reads_textures = true;
            return slice;
        }
        let Some(mut shader) = slice.program.vertex.take() else {
            return slice;
        };
        slice.variables.extend(shader.builtin(Builtin::Position));
        let whole = std::mem::take(&mut shader.body);
        // A loop can carry a dependence backwards, so this is repeated until nothing more is
        // needed.
        loop {
            let known = slice.variables.len() + slice.values.len();
            shader.body = slice.needed(&whole, false);
            if slice.variables.len() + slice.values.len() == known {
                break;
            }
        }
        // Each run sets aside room for every variable.
        for (id, variable) in (0..).map(VariableId).zip(&mut shader.variables) {
            if variable.storage == Storage::Private && !slice.variables.contains(&id) {
                variable.length = 0;
            }
        }
        slice.program.vertex = Some(shader);
        slice
    }

    /// Whether later stages move the vertices, so that nothing before the fragments is left out.
    fn is_whole(&self) -> bool {
        self.program.makes().is_some()
    }

    /// Whether the position may depend on an attribute.
    pub fn reads(&self, name: &str) -> bool {
        self.is_whole()
            || self.program.attributes.iter().any(|attribute| {
                attribute.name == name && self.variables.contains(&attribute.variable)
            })
    }

    /// The statements of a block that are needed, given all that is known to be so far.
    fn needed(&mut self, block: &[Statement], keeps_jumps: bool) -> Block {
        let mut kept: Block = block
            .iter()
            .rev()
            .filter_map(|statement| self.if_needed(statement, keeps_jumps))
            .collect();
        kept.reverse();
        kept
    }

    fn if_needed(&mut self, statement: &Statement, keeps_jumps: bool) -> Option<Statement> {
        let kept = match statement {
            Statement::Let(id, _) if self.values.contains(id) => statement.clone(),
            Statement::Store { variable, .. } if self.variables.contains(variable) => {
                statement.clone()
            }
            Statement::Break | Statement::Continue if keeps_jumps => statement.clone(),
            Statement::If {
                condition,
                accept,
                reject,
            } => {
                let accept = self.needed(accept, keeps_jumps);
                let reject = self.needed(reject, keeps_jumps);
                (!accept.is_empty() || !reject.is_empty()).then_some(Statement::If {
                    condition: *condition,
                    accept,
                    reject,
                })?
            }
            Statement::Loop { body, continuing }
                if self.stores_what_is_needed(body) || self.stores_what_is_needed(continuing) =>
            {
                let continuing = self.needed(continuing, true);
                Statement::Loop {
                    body: self.needed(body, true),
                    continuing,
                }
            }
            _ => return None,
        };
        kept.for_each_operand(|operand| {
            self.values.insert(operand);
        });
        self.variables
            .extend(kept.accessed().map(|(variable, _)| variable));
        self.reads_textures |= matches!(
            kept,
            Statement::Let(
                _,
                Expression::Sample(_)
                    | Expression::TextureSize { .. }
                    | Expression::TextureLevels { .. }
            ) | Statement::Let(
                _,
                Expression::LoadImage { .. }
                    | Expression::ImageSize { .. }
                    | Expression::Atomic { .. }
            )
        );
        Some(kept)
    }

    fn stores_what_is_needed(&self, block: &[Statement]) -> bool {
        let mut stores = false;
        walk(block, &mut |statement| {
            stores |= matches!(statement, Statement::Store { variable, .. } if self.variables.contains(variable));
        });
        stores
    }
}

#[cfg(test)]
mod tests {
    use shadersim_glsl::{ShaderTest, Stage};

    use super::*;

    #[test]
    fn only_what_feeds_the_position_is_kept() {
        let source = "attribute vec4 corner, paint, lift; uniform int count; varying vec4 tint;
            void main() {
                vec4 at = corner, next = vec4(0.0);
                for (int i = 0; i < count; i++) { at += next; next = lift; }
                for (int i = 0; i < count; i++) tint = paint * float(i);
                gl_Position = at;
            }";
        let slice = PositionSlice::of(
            &Program::compile(&ShaderTest::from_shader("a", Stage::Vertex, source)).unwrap(),
        );
        assert_eq!(
            ["corner", "lift", "paint"].map(|name| slice.reads(name)),
            [true, true, false]
        );
        let body = &slice.program.vertex.unwrap().body;
        assert_eq!(
            body.iter()
                .filter(|statement| matches!(statement, Statement::Loop { .. }))
                .count(),
            1
        );
    }
}
