//! The state beside the code: what registers and consts hold at entry, and where the results are.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;
use shadersim::Stage;
use shadersim::gpu::{Linkage, Port};
use shadersim::ir3::semantics::cell::{Cell, ROWS};
use shadersim::ir3::semantics::source::masked_components;
use shadersim::ir3::{Directives, Operand, Variable};
use shadersim::storage::Storage;

use super::{Issue, Machine};
use crate::core::Output;
use crate::outcome::Gap;
use crate::state::State;
use crate::term::{Op, Term, Terms};

fn input(terms: &mut Terms, name: impl Hash, half: bool, uniform: bool) -> Term {
    let name = FxBuildHasher.hash_one(name);
    terms.make(
        Op::Input {
            name,
            half,
            uniform,
        },
        &[],
    )
}

impl Machine<'_> {
    /// Whether a driver or a compiler has named all its inputs and outputs.
    pub(super) fn knows_its_interface(&self) -> bool {
        self.linkage.is_some() || !self.shader.logged_counters.is_empty()
    }

    pub(super) fn assumptions(&self) -> impl Iterator<Item = &'static str> {
        let directives = &self.shader.directives;
        let is_open = !self.knows_its_interface();
        let is_compute =
            self.shader.stage == Some(Stage::Compute) || directives.local_size.is_some();
        let lacks_inputs = directives.inputs.is_empty() && directives.invocation_id.is_none();
        let lacks_outputs = directives.outputs.is_empty() && !is_compute;
        let all = [
            (
                is_open && lacks_inputs,
                "each register holds the same at entry on both sides, since no input is declared",
            ),
            (
                is_open && lacks_outputs,
                "only stores and discards matter, since no output is declared",
            ),
        ];
        all.into_iter()
            .filter_map(|(applies, words)| applies.then_some(words))
    }

    pub(super) fn load_inputs(&self, terms: &mut Terms) -> State {
        let mut state = State::at_entry(terms);
        let mut fill = |cell: Cell, name: u64| {
            let value = input(terms, name, cell.is_half(), cell.is_uniform());
            state.write(terms, self.slot(cell), value);
        };
        if !self.knows_its_interface() {
            let numbers = (0..ROWS).map(|row| Operand::register(row as u8));
            let halves = numbers.clone().map(|it| it.with_half(true));
            // A full register comes later, and so covers the halves that lie in it.
            for cell in halves.chain(numbers).filter_map(Cell::of) {
                fill(cell, FxBuildHasher.hash_one(cell));
            }
        }
        let stated = Linkage::of_directives(&self.shader.directives);
        for &(storage, name) in &self.linkage.unwrap_or(&stated).inputs {
            if let Storage::Cell(cell) = storage {
                fill(cell, name);
            }
        }
        state
    }

    pub(super) fn load_consts(&mut self, terms: &mut Terms) {
        for constants in &self.shader.directives.constants {
            for (slot, bits) in (usize::from(constants.first)..).zip(constants.values) {
                self.consts.insert(slot, terms.bits(bits));
            }
        }
        let Some(linkage) = self.linkage else {
            return;
        };
        // A uniform is known by its slot, and by what it has held in one draw.
        for &(storage, name) in &linkage.inputs {
            if let Storage::Const(slot) = storage {
                self.consts.insert(slot, input(terms, name, false, true));
            }
        }
        for &(slot, bits) in &linkage.fixed_consts {
            self.consts.insert(slot, terms.bits(bits));
        }
    }

    pub(super) fn read_const(&self, terms: &mut Terms, slot: usize) -> Term {
        // What only the binning pass loads is not seen.
        let is_loaded = |linkage: &Linkage| {
            self.shader.stage != Some(Stage::Binning)
                || linkage.idle_consts.binary_search(&slot).is_ok()
        };
        match self.consts.get(&slot) {
            Some(&known) => known,
            None if self.linkage.is_none_or(is_loaded) => {
                input(terms, ("const", slot), false, true)
            }
            None => {
                let unknown = terms.unknown();
                terms.make(Op::Shared, &[unknown])
            }
        }
    }

    /// Stands for all that the const file holds.
    pub(super) fn const_file(&mut self, terms: &mut Terms) -> Term {
        if let Some(known) = self.const_file {
            return known;
        }
        let idle = self.linkage.iter().flat_map(|linkage| &linkage.idle_consts);
        let mut slots = Vec::from_iter(self.consts.keys().chain(idle).copied());
        slots.sort_unstable();
        slots.dedup();
        let granted = self.shader.directives.grants.consts;
        let mut parts = vec![terms.bits(granted.unwrap_or(u32::MAX))];
        for slot in slots {
            parts.push(terms.bits(slot as u32));
            parts.push(self.read_const(terms, slot));
        }
        *self.const_file.insert(terms.make(Op::Tuple, &parts))
    }

    /// The lanes of a wave, or 0 if nothing says.
    pub(super) fn wave_size(&self) -> u32 {
        let mut counters = self.shader.logged_counters.iter();
        let logged = counters.find(|(name, _)| name == "double_threadsize");
        let is_double = match self.linkage {
            Some(linkage) => Some(linkage.has_double_waves),
            None => logged.map(|&(_, value)| value != 0),
        };
        is_double.map_or(0, |is_double| 64 << u32::from(is_double))
    }
}

impl Issue<'_, '_> {
    pub fn outputs(&mut self) -> Result<Vec<Output>, Gap> {
        let machine = &*self.machine;
        let mut in_registers = Vec::new();
        let mut aliased = Vec::new();
        match machine.linkage {
            Some(linkage) => {
                for &(storage, port) in &linkage.outputs {
                    if let Storage::Cell(cell) = storage {
                        in_registers.push((port.to_string(), cell));
                    }
                }
                aliased.clone_from(&linkage.aliased);
            }
            None => {
                let directives = &machine.shader.directives;
                for variable in &directives.outputs {
                    in_registers.extend(components_of(variable, directives));
                }
                aliased.extend(machine.bound_outputs.keys().map(|&it| colour_port(it)));
                aliased.sort_by_key(Port::to_string);
                in_registers.retain(|(name, _)| aliased.iter().all(|it| it.to_string() != *name));
            }
        }

        let mut outputs: Vec<Output> = Vec::new();
        for port in aliased {
            let mut bound = machine.bound_outputs.iter();
            let found = bound.find(|&(&component, _)| colour_port(component) == port);
            let Some((_, &(value, is_half))) = found else {
                return Err(Gap::state(format!("no `alias.rt` supplies {port}")));
            };
            outputs.push(Output {
                name: port.to_string(),
                is_half,
                value,
            });
        }
        for (mut name, cell) in in_registers {
            if !cell.is_general() {
                return Err(Gap::unknown(format_args!(
                    "an output in {}",
                    cell.operand()
                )));
            }
            if outputs.iter().any(|output| output.name == name) {
                name = format!("{name} (output {})", outputs.len());
            }
            outputs.push(Output {
                name,
                is_half: cell.is_half(),
                value: self.copy_of(cell),
            });
        }
        Ok(outputs)
    }
}

fn colour_port(component: usize) -> Port {
    Port::Colour {
        target: (component / 4) as u8,
        channel: (component % 4) as u8,
    }
}

/// The name and the register of each component of a declared output.
fn components_of(variable: &Variable, directives: &Directives) -> Vec<(String, Cell)> {
    let target = variable.colour_target();
    // A guess ends where another output begins, although the two may overlap.
    let mask = if directives.output_masks_are_guesses && !variable.is_scalar_output() {
        0b1111
    } else {
        variable.mask
    };
    let named = |channel: u8| {
        let name = match target {
            Some(target) => Port::Colour { target, channel }.to_string(),
            None => format!(
                "{}.{}",
                variable.name,
                ['x', 'y', 'z', 'w'][usize::from(channel)]
            ),
        };
        Some((name, Cell::of(variable.register.advanced(channel))?))
    };
    masked_components(mask).filter_map(named).collect()
}

/// Fails if the directives that name no register differ.
pub fn compare_directives(sides: [&Machine<'_>; 2]) -> Result<(), Gap> {
    let [a, b] = sides.map(|side| &side.shader.directives);
    let differences = [
        (a.local_size != b.local_size, "@localsize"),
        (a.buffers != b.buffers, "@buf"),
        (a.ubos != b.ubos, "@ubo"),
        (a.workgroup_count != b.workgroup_count, "@numwg"),
        (a.local_memory != b.local_memory, "@localmem"),
        (const_workgroup_id(a) != const_workgroup_id(b), "@wgid"),
    ];
    match differences.into_iter().find(|&(differs, _)| differs) {
        Some((_, name)) => Err(Gap::state(format!("their {name} lines differ"))),
        None => Ok(()),
    }
}

fn const_workgroup_id(directives: &Directives) -> Option<Operand> {
    directives
        .workgroup_id
        .filter(|&first| Cell::of(first).is_none())
}
