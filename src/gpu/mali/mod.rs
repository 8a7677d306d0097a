//! What feeds the Mali-400's PP: the vertex processor, the polygon list builder and the tile
//! buffer.
//!
//! A geometry job shades vertices into memory and notes each draw. The fragment job that follows
//! replays those draws in order over the whole frame, and writes back the tiles that it lists. The
//! polygon lists themselves are never built, so the tile heap cannot overflow.

mod bits;
mod commands;
mod frame;
mod gp;
mod plbu;
mod programs;
mod render;
mod shading;
mod state;
mod texture;
mod tile_buffer;
mod vertices;

pub use render::{Corner, Pass};
pub use state::FragmentState;
pub use tile_buffer::{Clear, TileBuffer};

use self::commands::Geometry;
use self::frame::Frame;
use self::programs::Programs;
use super::meter::Meter;
use super::{Instruments, Job, Patch, Report};
use crate::influence::Reach;
use crate::machine::surface::Surface;
use crate::machine::{Image, Memory};
use crate::pp::exec::Core;
use crate::{Fault, RunOptions};

/// A Mali-400 with one PP.
pub struct Device {
    options: RunOptions,
    core: Core,
    programs: Programs,
    /// What the last geometry job left for the next fragment job.
    geometry: Geometry,
    last_target: Option<Surface>,
    pub(super) instruments: Instruments,
}

impl Device {
    /// An idle GPU.
    pub fn new(options: RunOptions) -> Self {
        let core = Core::new(options.clone());
        Self {
            options,
            core,
            programs: Programs::default(),
            geometry: Geometry::default(),
            last_target: None,
            instruments: Instruments::default(),
        }
    }

    pub(super) fn set_shader_patch(&mut self, patch: Patch) {
        self.programs.patch = Some(patch);
    }

    /// Runs a job to its end.
    pub fn run(&mut self, memory: &mut Memory, job: &Job) -> Result<(), Fault> {
        match job {
            Job::MaliGp(words) => {
                self.geometry = Geometry::default();
                let runs_shaders = !self.instruments.only_binds;
                self.geometry = commands::run_geometry_job(
                    memory,
                    words,
                    self.options.cycle_limit,
                    runs_shaders,
                )?;
                Ok(())
            }
            Job::MaliPp(words) => self.run_fragment_job(memory, words),
            _ => Err(Fault::unsupported(
                "a job for another GPU than the Mali-400",
            )),
        }
    }

    fn run_fragment_job(&mut self, memory: &mut Memory, words: &[u32]) -> Result<(), Fault> {
        let Geometry { draws, vertex_code } = std::mem::take(&mut self.geometry);
        let mut frame = Frame::decode(memory, words)?;
        let mut tiles = TileBuffer::new(frame.width, frame.height, frame.clear);
        let mut meter = Meter::new(self.options.cycle_limit);
        let mut first_fault = None;
        for draw in &draws {
            let processor = vertices::Processor {
                core: &mut self.core,
                programs: &mut self.programs,
                meter: &mut meter,
                instruments: &mut self.instruments,
                vertex_code,
            };
            let outcome = vertices::replay(draw, &frame, memory, &mut tiles, processor);
            if let Err(fault) = outcome {
                // The later draws render nothing, but their shaders are still checked.
                frame.tiles.clear();
                first_fault.get_or_insert(fault);
            }
        }
        self.last_target = frame.color_target().or(self.last_target);
        first_fault.map_or_else(|| frame.write_back(&tiles, memory), Err)
    }

    pub(super) fn reach(&self) -> Reach {
        self.programs.reach()
    }

    /// Every distinct fragment shader that was bound since the last call, and what it did.
    pub fn take_report(&mut self) -> Report {
        Report {
            shaders: self.programs.take_reports(),
            trace: std::mem::take(&mut self.instruments).trace,
        }
    }

    /// The colour buffer that was last written back, as it is now.
    pub fn last_target(&self, memory: &Memory) -> Option<Image> {
        self.last_target?.to_image(memory).ok()
    }
}
