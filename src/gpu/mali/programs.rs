//! The fragment shaders that have been bound: each is decoded and checked once.

use std::collections::{HashMap, HashSet};

use crate::gpu::{Patch, Report, ShaderReport};
use crate::influence::Reach;
use crate::machine::Memory;
use crate::pp::exec::{Program, Record};
use crate::pp::{self, Interface, Shader};
use crate::{Fault, Finding};

pub struct Bound {
    code: Vec<u8>,
    /// With the interface of the draw that last bound it.
    pub prepared: Program,
    pub record: Record,
    /// The interfaces that it has been checked with, and all that was found.
    checked: HashSet<Interface>,
    findings: Vec<Finding>,
}

#[derive(Default)]
pub struct Programs {
    pub patch: Option<Patch>,
    /// In the order in which they were first bound.
    list: Vec<Bound>,
    /// From the code as the driver wrote it to its place in `list`.
    places: HashMap<Vec<u8>, usize>,
}

/// The program at an address: up to the instruction that says that none follows.
pub fn read_code(memory: &Memory, address: u32) -> Result<&[u8], Fault> {
    let mut size = 0;
    loop {
        let (words, continues) = pp::measure(memory.read_u32(u64::from(address) + size as u64)?);
        size += words * 4;
        if !continues {
            return memory.read(address.into(), size);
        }
    }
}

pub fn decode(code: &[u8]) -> Result<Shader, Fault> {
    Shader::decode(code)
        .map_err(|error| Fault::unsupported(format!("PP code that cannot be read: {error}")))
}

impl Programs {
    pub fn bind(&mut self, original: &[u8], mut interface: Interface) -> Result<&mut Bound, Fault> {
        let place = match self.places.get(original) {
            Some(&place) => place,
            None => self.add(original)?,
        };
        let program = &mut self.list[place];
        if program.code != original {
            // A patch stands for another compiler's output, whose driver would state its length.
            interface.first_length = None;
        }
        program.prepared.set_interface(interface.clone());
        if !program.checked.contains(&interface) {
            let mut findings = program.prepared.shader().check()?;
            findings.retain(|finding| !program.findings.contains(finding));
            program.findings.extend(findings);
            program.checked.insert(interface);
        }
        Ok(program)
    }

    fn add(&mut self, original: &[u8]) -> Result<usize, Fault> {
        let mut code = original.to_vec();
        if let Some(patch) = &mut self.patch {
            patch(&mut code);
        }
        let shader = decode(&code)?;
        self.places.insert(original.to_vec(), self.list.len());
        self.list.push(Bound {
            code,
            prepared: Program::new(shader),
            record: Record::default(),
            checked: HashSet::new(),
            findings: Vec::new(),
        });
        Ok(self.list.len() - 1)
    }

    pub fn reach(&self) -> Reach {
        self.list
            .iter()
            .map(|program| program.record.reach(program.prepared.shader()))
            .sum()
    }

    pub fn take_report(&mut self) -> Report {
        self.places.clear();
        let report = |bound: Bound| {
            ShaderReport::of_pp(bound.prepared.into_shader(), &bound.record, bound.findings)
        };

        Report {
            shaders: self.list.drain(..).map(report).collect(),
        }
    }
}
