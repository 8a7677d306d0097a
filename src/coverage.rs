//! Which opcodes exist, which the interpreters run, and which a job did run.

use std::collections::BTreeSet;

use crate::gpu::ShaderReport;
use crate::ir3::{self, Opcode};
use crate::{Family, Gpu, pp};

/// Every opcode that is decoded for a GPU's family, and whether the interpreter runs it.
pub fn opcodes(gpu: Gpu) -> Vec<(String, bool)> {
    match gpu.family() {
        Family::Adreno(_) => {
            let known = Opcode::all().filter(|&opcode| opcode != Opcode::Raw);
            known.map(|opcode| (opcode.mnemonic().to_owned(), ir3::exec::is_executed(opcode))).collect()
        }
        Family::Mali => pp::opcodes().collect(),
    }
}

/// The opcodes that these shaders issued with a live lane, named as [`opcodes`] names them.
pub fn issued(gpu: Gpu, shaders: &[ShaderReport]) -> BTreeSet<String> {
    fn those_issued<T>(instructions: Vec<T>, shader: &ShaderReport) -> impl Iterator<Item = T> {
        instructions
            .into_iter()
            .zip(&shader.issued)
            .filter(|&(_, &count)| count > 0)
            .map(|(instruction, _)| instruction)
    }
    let mut names = BTreeSet::new();
    for shader in shaders {
        match gpu.family() {
            Family::Adreno(profile) => {
                let instructions =
                    ir3::Shader::decode(profile, &shader.code).map_or(Vec::new(), |code| code.instructions);
                let opcodes: BTreeSet<_> =
                    those_issued(instructions, shader).map(|issued| issued.opcode.mnemonic()).collect();
                names.extend(opcodes.into_iter().map(str::to_owned));
            }
            Family::Mali => {
                let instructions = pp::Shader::decode(&shader.code).map_or(Vec::new(), |code| code.instructions);
                names.extend(those_issued(instructions, shader).flat_map(|issued| issued.opcodes()));
            }
        }
    }
    names
}
