//! What the accesses of a shader show about it, other than hazards.

use super::access::{Reach, masked};
use super::{Program, form, storage};
use crate::Stage;
use crate::ir3::{Flags, Instruction, Kind, Shader, Variable};

impl Shader {
    /// Whether its preamble has the `mova1.u` that Mesa writes only in an early one, and could be
    /// early.
    pub fn shows_early_preamble(&self) -> bool {
        let preamble = crate::ir3::semantics::flow::preamble(&self.instructions);
        let is_marked =
            |instruction: &Instruction| instruction.is_mova() && instruction.has(Flags::UNIFORM);
        self.profile.generation >= 7
            && self.instructions[preamble.clone()].iter().any(is_marked)
            && Program::new(self, Reach::Certain).is_ok_and(|program| {
                !preamble
                    .into_iter()
                    .any(|index| form::needs_a_wave(&program, index))
            })
    }

    /// Whether its waves are known to run in pairs.
    pub fn has_paired_waves(&self) -> bool {
        let is_compute = self.stage == Some(Stage::Compute) || self.directives.local_size.is_some();
        self.profile.features.paired_waves && (is_compute || self.stage == Some(Stage::Fragment))
    }

    /// The vec4 registers that it is certain to use, in the full and in the split half file.
    pub(in crate::ir3) fn footprint(&self) -> [u16; 2] {
        let Ok(program) = Program::new(self, Reach::Certain) else {
            return [0, 0];
        };
        let directives = &self.directives;
        let output_mask = |output: &Variable| {
            if directives.output_masks_are_guesses {
                1
            } else {
                output.mask & !self.aliased_channels(output)
            }
        };
        let declared = (directives
            .inputs
            .iter()
            .map(|input| (input.register, input.mask)))
        .chain(
            directives
                .outputs
                .iter()
                .map(|output| (output.register, output_mask(output))),
        )
        .chain(
            directives
                .prefetches
                .iter()
                .map(|prefetch| (prefetch.register, prefetch.mask)),
        )
        .chain(directives.invocation_id.map(|first| (first, 0b111)))
        .flat_map(|(first, mask)| masked(first, mask, self.profile));
        let named = program
            .accesses
            .all()
            .iter()
            .filter(|access| !access.is_output)
            .map(|access| access.span);
        let larger =
            |[full, half]: [u16; 2], other: [u16; 2]| [full.max(other[0]), half.max(other[1])];
        named
            .chain(declared)
            .map(storage::Span::footprint)
            .fold([0, 0], larger)
    }

    /// The channels of a colour output that `alias.rt` supplies, and that so take no register.
    fn aliased_channels(&self, output: &Variable) -> u8 {
        let mut channels = 0;
        for instruction in &self.instructions {
            if let Kind::RenderTarget(component) = instruction.dst.kind
                && output.colour_target() == Some(component / 4)
            {
                channels |= 1 << (component % 4);
            }
        }
        channels
    }
}
