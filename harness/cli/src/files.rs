//! The files that commands write. Each appears whole or not at all.

use std::fs::{self, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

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
}
