//! Which opcodes exist, which the interpreters run, and which a job did run.

use std::collections::BTreeSet;

use crate::gpu::ShaderReport;
use crate::ir3::{self, Opcode};
use crate::{BoundShader, Family, Gpu, pp};

/// Every opcode that is decoded for a GPU's family, and whether the interpreter runs it.
pub fn opcodes(gpu: Gpu) -> Vec<(String, bool)> {
    match gpu.family() {
        Family::Adreno(_) => {
            let known = Opcode::all().filter(|&opcode| opcode != Opcode::Raw);
            known
                .map(|opcode| {
                    (
                        opcode.mnemonic().to_owned(),
                        ir3::semantics::is_known(opcode),
                    )
                })
                .collect()
        }
        Family::Mali => pp::opcodes().collect(),
    }
}

/// The opcodes that these shaders issued with a live lane, named as [`opcodes`] names them.
pub fn issued(reports: &[ShaderReport]) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for report in reports {
        match &report.shader {
            BoundShader::Ir3(shader) => {
                let opcodes: BTreeSet<_> = report
                    .executed()
                    .map(|index| shader.instructions[index].opcode)
                    .collect();
                names.extend(opcodes.iter().map(Opcode::to_string));
            }
            BoundShader::Pp(shader) => {
                names.extend(
                    report
                        .executed()
                        .flat_map(|index| shader.instructions[index].opcodes()),
                );
            }
        }
    }
    names
}
