//! Saves what the emulator saw: recordings and pictures.

use std::path::Path;

use shadersim::machine::Image;
use shadersim_backend::Observation;
use shadersim_judge::files::{Kind, check_place, write};
use shadersim_judge::{Failure, Result};

/// Fails if [`save_observed`] would destroy another kind of file.
pub fn check_places(record: Option<&Path>, png: Option<&Path>) -> Result<()> {
    if let Some(path) = record {
        check_place(path, Kind::Recording)?;
    }
    match png {
        Some(path) => check_place(path, Kind::Picture),
        None => Ok(()),
    }
}

/// Writes the recording and the render target of a run, to whichever paths are given.
pub fn save_observed(
    observed: &Observation,
    record: Option<&Path>,
    png: Option<&Path>,
) -> Result<()> {
    if let Some(path) = record {
        let recording = observed
            .recording
            .as_ref()
            .ok_or_else(|| nothing_for(path, "no job was submitted"))?;
        write(path, Kind::Recording, |file| recording.write(file))?;
    }
    match png {
        Some(path) => write_png(path, observed.target.as_ref()),
        None => Ok(()),
    }
}

fn nothing_for(path: &Path, why: &str) -> Failure {
    Failure::Usage(format!(
        "there is nothing to write to {}: {why}",
        path.display()
    ))
}

/// Writes a render target the way up that GL shows it: its first row is at the bottom.
pub fn write_png(path: &Path, image: Option<&Image>) -> Result<()> {
    let image = image.ok_or_else(|| nothing_for(path, "nothing was drawn"))?;
    let rows: Vec<u8> = image
        .rgba
        .rchunks(image.width.max(1) as usize * 4)
        .flatten()
        .copied()
        .collect();
    write(path, Kind::Picture, |file| {
        let mut encoder = png::Encoder::new(file, image.width, image.height);
        encoder.set_color(png::ColorType::Rgba);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&rows)?;
        Ok(writer.finish()?)
    })
}
