//! The files that commands write. Each appears whole or not at all.

use std::fs::{self, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use shadersim::gpu::Image;
use shadersim_mesa::Observed;

use crate::failure::{Failure, Result};

/// Writes a file beside its place and then moves it there. `-` is standard output.
pub fn write(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    if path == Path::new("-") {
        return Ok(fill(&mut io::stdout().lock())?);
    }
    let attempt = || {
        // A device or a pipe must be written to, not replaced, and a link followed.
        if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return fill(&mut fs::OpenOptions::new().write(true).open(path)?);
        }
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().unwrap_or(&path);
        fs::create_dir_all(folder)?;
        let mut file =
            BufWriter::new(tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?);
        fill(&mut file)?;
        file.into_inner()?.persist(&path)?;
        Ok(())
    };
    attempt().map_err(|error| Failure::Usage(format!("cannot write {}: {error}", path.display())))
}

/// Writes the recording and the render target of a run, to whichever paths are given.
pub fn save_observed(observed: &Observed, record: Option<&Path>, png: Option<&Path>) -> Result<()> {
    if let Some(path) = record {
        let recording = observed.recording.as_ref().ok_or_else(|| nothing_for(path, "no job was submitted"))?;
        write(path, |file| recording.write(file))?;
    }
    png.map_or(Ok(()), |path| write_png(path, observed.target.as_ref()))
}

fn nothing_for(path: &Path, why: &str) -> Failure {
    Failure::Usage(format!("there is nothing to write to {}: {why}", path.display()))
}

/// Writes a render target the way up that GL shows it: its first row is at the bottom.
pub fn write_png(path: &Path, image: Option<&Image>) -> Result<()> {
    let image = image.ok_or_else(|| nothing_for(path, "nothing was drawn"))?;
    let rows: Vec<u8> = image.rgba.rchunks(image.width.max(1) as usize * 4).flatten().copied().collect();
    write(path, |file| {
        let mut encoder = png::Encoder::new(file, image.width, image.height);
        encoder.set_color(png::ColorType::Rgba);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&rows)?;
        Ok(writer.finish()?)
    })
}

/// Where to put a file about one case: at `place` if that has the extension, and otherwise in that folder,
/// under the case's whole path so that two cases never share a name.
pub fn path_for_case(place: &Path, case: &str, extension: &str) -> PathBuf {
    if is_single_file(place, extension) {
        return place.to_owned();
    }
    path_below(place, case, extension)
}

/// Where `stats` saves a shader's listing, and `report` finds it. A report knows only the last word of a name.
pub fn path_for_listing(folder: &Path, name: &str, stage: &str) -> PathBuf {
    let name = name.rsplit(char::is_whitespace).next().unwrap_or(name);
    path_below(folder, &format!("{name}.{stage}"), "txt")
}

fn path_below(folder: &Path, case: &str, extension: &str) -> PathBuf {
    let parts = case.split('/').filter(|part| !matches!(*part, "" | "."));
    let below: PathBuf = parts.map(|part| if part == ".." { "__" } else { part }).collect();
    let mut path = folder.join(below).into_os_string();
    path.push(format!(".{extension}"));
    path.into()
}

/// Whether [`path_for_case`] would give every case the same file.
pub fn is_single_file(place: &Path, extension: &str) -> bool {
    place.extension().is_some_and(|own| own == extension)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        write(&path, |file| file.write_all(b"old")).unwrap();
        assert!(write(&path, |file| file.write_all(b"ne").and(Err(io::Error::other("full")))).is_err());
        assert_eq!((fs::read(&path).unwrap(), fs::read_dir(&folder).unwrap().count()), (b"old".to_vec(), 1));
    }

    #[test]
    fn a_case_stays_below_the_folder() {
        assert_eq!(path_for_case(Path::new("out"), "/../a/b.frag", "png"), Path::new("out/__/a/b.frag.png"));
        assert_eq!(path_for_case(Path::new("one.png"), "a", "png"), Path::new("one.png"));
    }
}
