//! What a campaign has made the compiler produce: opcodes, rules that mattered, and
//! producer-consumer pairs.
//!
//! A right compiler breaks no rule, so findings cannot say which rules were exercised. Instead
//! every wait is taken out of the code, and the checker then names each rule, producer and consumer
//! that the waits were there for.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};
use shadersim::gpu::Report;
use shadersim::ir3::{self, Flags, Opcode};
use shadersim::pp::{self, Branch, Register, Slot, Store, VaryingSource};
use shadersim::{BoundShader, Finding};

/// What has been seen in machine code. Each set is bounded by the instruction set.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    /// Those that were issued with a live lane.
    pub opcodes: BTreeSet<String>,
    /// Those that the code would break without its waits.
    pub rules: BTreeSet<String>,
    /// Such as `rcp > add.f`.
    pub pairs: BTreeSet<String>,
}

impl Coverage {
    pub(super) fn of(report: &Report) -> Self {
        let mut coverage = Self {
            opcodes: shadersim::coverage::issued(&report.shaders),
            ..Self::default()
        };
        for shader in report
            .shaders
            .iter()
            .filter(|shader| shader.invocations > 0)
        {
            coverage.add_rules(&shader.findings);
            match &shader.shader {
                BoundShader::Ir3(shader) => coverage.add_ir3(shader),
                BoundShader::Pp(shader) => coverage.add_pp(shader),
            }
        }
        coverage
    }

    /// Adds another's.
    pub fn merge(&mut self, other: Self) {
        self.opcodes.extend(other.opcodes);
        self.rules.extend(other.rules);
        self.pairs.extend(other.pairs);
    }

    pub(super) fn items(&self) -> impl Iterator<Item = &str> {
        self.opcodes
            .iter()
            .chain(&self.rules)
            .chain(&self.pairs)
            .map(String::as_str)
    }

    fn add_rules(&mut self, findings: &[Finding]) {
        let rules: BTreeSet<_> = findings.iter().map(|finding| finding.rule).collect();
        self.rules.extend(rules.into_iter().map(str::to_owned));
    }

    fn add_pairs<T: fmt::Display + Ord>(&mut self, pairs: BTreeSet<(T, T)>) {
        self.pairs.extend(
            pairs
                .into_iter()
                .map(|(producer, consumer)| format!("{producer} > {consumer}")),
        );
    }

    fn add_ir3(&mut self, bound: &ir3::Shader) {
        // What the state around the code demands is no merit of the program.
        let mut shader = ir3::Shader::new(bound.profile, bound.instructions.clone());
        shader.stage = bound.stage;
        for instruction in &mut shader.instructions {
            instruction.flags -= Flags::SY | Flags::SS | Flags::JP | Flags::UL;
            instruction.nops = 0;
            // A nop keeps one slot, so that no branch has to move.
            if instruction.opcode == Opcode::Nop {
                instruction.repeat = 0;
            }
        }
        let findings = shader.check().unwrap_or_default();
        let name = |index: usize| Some(shader.instructions.get(index)?.opcode.mnemonic());
        self.add_rules(&findings);
        self.add_pairs(
            findings
                .iter()
                .filter_map(|found| name(found.producer?).zip(name(found.instruction)))
                .collect(),
        );
    }

    /// The PP has no waits but `sync`. A pair is a unit and the last one before it to write a
    /// register that it reads.
    fn add_pp(&mut self, bound: &pp::Shader) {
        let mut shader = pp::Shader::new(bound.instructions.clone(), pp::Interface::default());
        let mut writers = BTreeMap::new();
        let mut pairs = BTreeSet::new();
        for instruction in &mut shader.instructions {
            instruction.sync = false;
            for Unit {
                name,
                reads,
                writes,
            } in units(instruction)
            {
                let producers = reads.iter().filter_map(|register| writers.get(register));
                pairs.extend(producers.map(|producer: &String| (producer.clone(), name.clone())));
                writers.extend(writes.into_iter().map(|register| (register, name.clone())));
            }
        }
        self.add_rules(&shader.check().unwrap_or_default());
        self.add_pairs(pairs);
    }
}

struct Unit {
    name: String,
    reads: Vec<Register>,
    writes: Vec<Register>,
}

/// Each unit of an instruction, in the order of the pipeline.
fn units(instruction: &pp::Instruction) -> Vec<Unit> {
    let mut units = Vec::new();
    let mut add = |name: &str, reads, writes| {
        units.push(Unit {
            name: name.to_owned(),
            reads,
            writes,
        });
    };
    if let Some(varying) = instruction.varying {
        let read = if let VaryingSource::Register(source, _) = varying.source {
            Some(source.register)
        } else {
            None
        };
        add("load.v", Vec::from_iter(read), vec![varying.dest.register]);
    }
    if let Some(sampler) = instruction.sampler {
        add(
            "texld",
            Vec::from_iter(sampler.lod.scalar().map(|lod| lod.register)),
            vec![Register::TEXTURE],
        );
    }
    if let Some(load) = instruction.load {
        add(
            if matches!(load, pp::Load::Uniform(_)) {
                "load.u"
            } else {
                "load.t"
            },
            vec![],
            vec![Register::UNIFORM],
        );
    }
    for (unit, alu) in instruction.alus() {
        let pipeline = [(Slot::Vmul, Register::VMUL), (Slot::Smul, Register::SMUL)]
            .into_iter()
            .filter(|own| own.0 == unit);
        let writes = pipeline
            .map(|own| own.1)
            .chain(alu.dest.scalars().take(1).map(|lane| lane.register));
        let name = format!("{:?}.{}", alu.op, unit.suffix()).to_lowercase();
        add(
            &name,
            alu.sources().iter().map(|source| source.register).collect(),
            writes.collect(),
        );
    }
    if let Some(Store::Temporary(_, value)) = instruction.store {
        add("store.t", vec![value.register], vec![]);
    }
    if let Some(Branch::Jump {
        condition, args, ..
    }) = instruction.branch
    {
        add(
            "branch",
            args.iter()
                .filter(|_| condition.compares())
                .map(|lane| lane.register)
                .collect(),
            vec![],
        );
    }
    units
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} opcodes, {} rules, {} pairs",
            self.opcodes.len(),
            self.rules.len(),
            self.pairs.len()
        )
    }
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn a_wait_counts_for_the_rule_and_the_pair_that_need_it() {
        let profile = ir3::Profile::find("a630").unwrap();
        let mut shader =
            ir3::Shader::assemble(profile, "rcp r0.x, r1.x\n(ss)add.f r0.y, r0.x, r0.x\nend")
                .unwrap();
        shader.stage = Some(shadersim::Stage::Compute);
        let mut coverage = Coverage::default();
        coverage.add_ir3(&shader);
        assert_eq!(
            coverage.items().collect::<Vec<_>>(),
            ["raw-ss", "rcp > add.f"]
        );
    }
}
