//! Holds code and schedules to the rules that [`super::ir`] states, and to what the units can do.

use shadersim::pp::{Op, Slot};

use super::ir::*;
use super::legalize::Fetches;
use super::schedule::{Schedule, units};

/// The first rule that `code` breaks.
pub fn validate(code: &Code) -> Result<(), String> {
    let mut is_written = vec![false; code.homes.len() * 4];
    for cell in Variable::ARRAYS.slice([0]).cells() {
        is_written[cell] = true;
    }
    for (id, block) in code.blocks.iter().enumerate() {
        for (index, operation) in block.iter().enumerate() {
            let reads = operation.reads();
            let fault = match operation.kind {
                _ if !has_fitting_lanes(operation) => "has operands with the wrong lanes",
                _ if !reads
                    .iter()
                    .flat_map(|it| it.0.cells())
                    .all(|cell| is_written[cell]) =>
                {
                    "reads an unwritten lane"
                }
                _ if !is_legal(code, operation, &reads) => "does not fit in an instruction",
                Kind::Branch(_, target) if target >= code.blocks.len() => "has no target",
                _ if operation.dest.is_none() && index + 1 < block.len() => "is not last",
                _ => {
                    for cell in operation.dest.into_iter().flat_map(Slice::cells) {
                        is_written[cell] = true;
                    }
                    continue;
                }
            };
            return Err(format!("`{operation}` in b{id} {fault}"));
        }
    }
    Ok(())
}

fn has_fitting_lanes(operation: &Operation) -> bool {
    let count = operation.dest.map_or(1, |dest| dest.lanes.len());
    let counts = || operation.args.iter().map(|arg| arg.lanes.len());
    let fits = match operation.kind {
        Kind::Alu(op) => {
            counts().eq((0..op.arity()).map(|_| op.folded_lanes().map_or(count, usize::from)))
        }
        Kind::Select(test) => counts().eq([count, count, 1, 1].into_iter().take(2 + test.arity())),
        Kind::Varying(_) | Kind::Discard => operation.args.is_empty(),
        Kind::Spill => {
            operation.dest.map(|dest| dest.lanes) == operation.args.first().map(|arg| arg.lanes)
        }
        Kind::Branch(condition, _) => {
            counts().eq([1, 1].into_iter().filter(|_| condition.compares()))
        }
        Kind::StoreArray(_) | Kind::Stop => operation
            .args
            .iter()
            .all(|arg| (0..).zip(arg.lanes).all(|(at, lane)| at == lane)),
    };
    fits && operation
        .dest
        .is_none_or(|dest| dest.lanes.mask().count_ones() as usize == count && count > 0)
}

fn is_legal(code: &Code, operation: &Operation, reads: &[(Slice, Reader)]) -> bool {
    let is_spilled = |slice: Slice| matches!(code.home(slice), Home::Stack(_));
    operation.kind != Kind::Alu(Op::Sel)
        && !units(operation).is_empty()
        && Fetches::default().with_all(operation, code).is_some()
        && operation
            .args
            .iter()
            .all(|arg| code.is_readable(operation, arg))
        && !reads
            .iter()
            .any(|&(slice, reader)| matches!(reader, Reader::Fetch(_)) && is_spilled(slice))
        && operation.dest.is_some_and(is_spilled) == (operation.kind == Kind::Spill)
}

/// Checks that every operation has a unit to itself. That the order keeps their meaning is for
/// [`super::prove`].
pub fn validate_schedule(schedule: &Schedule) -> Result<(), String> {
    for (id, (block, range)) in schedule
        .code
        .blocks
        .iter()
        .zip(&schedule.blocks)
        .enumerate()
    {
        let bundles = &schedule.bundles[range.clone()];
        if bundles
            .iter()
            .map(|bundle| bundle.operations.len())
            .sum::<usize>()
            != block.len()
        {
            return Err(format!(
                "the instructions of b{id} do not hold its {} operations",
                block.len()
            ));
        }
        for (index, bundle) in range.clone().zip(bundles) {
            let mut taken = Vec::from_iter(bundle.fetches.sample.map(|_| Slot::Varying));
            for &(unit, operation) in &bundle.operations {
                let test = matches!(operation.kind, Kind::Select(_)).then_some(Slot::Smul);
                let is_free = test.iter().chain([&unit]).all(|unit| !taken.contains(unit));
                if !is_free
                    || !units(operation).contains(&unit)
                    || operation.dest.is_none() && index + 1 < range.end
                {
                    return Err(format!(
                        "`{operation}` cannot run on the {} of instruction {index}",
                        unit.name()
                    ));
                }
                taken.extend(test.into_iter().chain([unit]));
            }
        }
    }
    Ok(())
}
