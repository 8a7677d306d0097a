//! Shows the reference's ranges to probes.

use super::{Range, Reference};
use crate::ir::Scalar;
use crate::probe::{Judgement, Results};
use crate::program::BlockKind;
use crate::script::{Probe, Size};

impl Reference<'_> {
    /// Whether a probe would pass now.
    pub fn judge(&self, probe: &Probe) -> Judgement {
        probe
            .judge(self, self.state.framebuffer_size(), self.state.tolerance)
            .judgement
    }
}

impl Results for Reference<'_> {
    fn pixel(&self, position: [u32; 2], scalar: Scalar) -> Option<[Range; 4]> {
        let [x, y] = position;
        let Size { width, height } = self.state.framebuffer_size();
        if x >= width || y >= height {
            return None;
        }
        let attachment = self.resources.attachments(&self.state)[0];
        Some(
            attachment
                .pixel(x, y, &self.memory)
                .map(|channel| channel.range(scalar)),
        )
    }

    fn depth(&self, position: [u32; 2]) -> Option<Range> {
        let [x, y] = position;
        let width = self.state.window.width;
        let depths = self.memory.area(self.resources.depths);
        let depth = depths.get(y as usize * width as usize + x as usize)?;
        (x < width).then(|| depth.range(Scalar::Float))
    }

    fn word(&self, kind: BlockKind, binding: u32, index: usize, scalar: Scalar) -> Option<Range> {
        let area = *self.resources.buffers.get(&(kind, binding))?;
        Some(self.memory.area(area).get(index)?.range(scalar))
    }
}
