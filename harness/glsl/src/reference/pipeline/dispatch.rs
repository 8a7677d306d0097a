//! Runs a compute shader, one work group to a wave.

use crate::error::{Error, Result};
use crate::ir::Builtin;
use crate::reference::number::Lane;
use crate::reference::shader::{Context, Plan, Wave};

/// The most invocations in one dispatch.
const MAX_INVOCATIONS: u64 = 1 << 22;

/// The place of an item in a box that is counted along x first.
fn place(index: u32, [width, height, _]: [u32; 3]) -> [u32; 3] {
    [
        index % width,
        index / width % height,
        index / width / height,
    ]
}

pub fn dispatch(context: &mut Context, plan: &Plan, groups: [u32; 3]) -> Result<()> {
    let size = plan.shader.local_size;
    let volume = |sides: [u32; 3]| {
        sides
            .into_iter()
            .fold(1u64, |volume, side| volume.saturating_mul(side.into()))
    };
    if volume(groups).saturating_mul(volume(size)) > MAX_INVOCATIONS {
        return Err(Error::unsupported(format!(
            "a dispatch of more than {MAX_INVOCATIONS} invocations"
        )));
    }
    for number in 0..volume(groups) as u32 {
        if let Some(area) = plan.shared {
            context.memory.forget(area);
        }
        let group = place(number, groups);
        let local = |index: usize| place(index as u32, size);
        let mut wave = Wave::new(
            context,
            plan,
            (0..volume(size) as u32)
                .map(|index| Some((number, index)))
                .collect(),
        );
        wave.feed_builtin(Builtin::NumWorkGroups, |_, axis| Lane::Bits(groups[axis]));
        wave.feed_builtin(Builtin::WorkGroupId, |_, axis| Lane::Bits(group[axis]));
        wave.feed_builtin(Builtin::LocalInvocationId, |index, axis| {
            Lane::Bits(local(index)[axis])
        });
        wave.feed_builtin(Builtin::LocalInvocationIndex, |index, _| {
            Lane::Bits(index as u32)
        });
        wave.feed_builtin(Builtin::GlobalInvocationId, |index, axis| {
            Lane::Bits(group[axis] * size[axis] + local(index)[axis])
        });
        wave.run()?;
    }
    Ok(())
}
