//! The `;` lines that Mesa prints after a shader's code.

use super::token;
use crate::Stage;
use crate::ir3::{Kind, Shader, Variable};

/// What those lines say.
#[derive(Default)]
pub struct Trailer {
    /// Set by the first of them.
    stage: Option<Stage>,
    outputs: Vec<Variable>,
    /// Under shader-db's names.
    pub counters: Vec<(String, u64)>,
}

impl Trailer {
    pub fn has_begun(&self) -> bool {
        self.stage.is_some()
    }

    /// Reads a line that is all comment, which may be any other comment too.
    pub fn read(&mut self, line: &str) {
        let comment = line.trim_start_matches([';', ' ']);
        if let Some((stage, outputs)) = comment.split_once(": outputs:") {
            self.stage = self.stage.or(Stage::from_shader_db_name(stage));
            self.outputs = outputs.split(')').filter_map(output).collect();
        } else if self.has_begun() && (comment.contains(" prog ") || comment.contains("preamble")) {
            let counters = comment.rsplit(": ").next().unwrap_or_default().split(',');
            self.counters.extend(counters.filter_map(|counter| {
                let (value, name) = counter.trim().split_once(' ')?;
                let name = name
                    .replace("instr", "inst")
                    .replace(' ', "-")
                    .replace("max_waves", "waves");
                Some((name, value.parse().ok()?))
            }));
        }
    }

    /// Tells a shader whatever its directives have not.
    pub fn apply(self, shader: &mut Shader) {
        if !self.has_begun() {
            return;
        }
        shader.stage = shader.stage.or(self.stage);
        shader.early_preamble |= self
            .counters
            .iter()
            .any(|(name, value)| name == "early-preamble" && *value != 0);
        if shader.directives.outputs.is_empty() {
            shader.directives.outputs = guess_masks(self.outputs);
            shader.directives.output_masks_are_guesses = true;
        }
        shader.logged_counters = self.counters;
    }
}

/// ` r3.z (FRAG_RESULT_DATA0`
fn output(text: &str) -> Option<Variable> {
    let (name, register) = token::storage(text)
        .ok()
        .filter(|(_, register)| matches!(register.kind, Kind::Gpr(_)))?;
    let name =
        token::identifier(name.trim_start_matches([' ', '('])).map_or("output", |(_, name)| name);
    Some(Variable {
        name: name.into(),
        register,
        mask: 1,
    })
}

/// The log names only each output's first register. It is taken to run on for four components, or
/// up to the next.
fn guess_masks(mut outputs: Vec<Variable>) -> Vec<Variable> {
    let firsts: Vec<_> = outputs.iter().map(|output| output.register).collect();
    for output in outputs
        .iter_mut()
        .filter(|output| !output.is_scalar_output())
    {
        let further = (1..4)
            .take_while(|&step| !firsts.contains(&output.register.advanced(step)))
            .count();
        output.mask = (2 << further) - 1;
    }
    outputs
}
