//! Where the files about one case go.

use std::path::{Path, PathBuf};

/// Where to put a file about one case: at `place` if that has the extension, and otherwise in that
/// folder, under the case's whole path so that two cases never share a name.
pub fn path_for_case(place: &Path, case: &str, extension: &str) -> PathBuf {
    if is_single_file(place, extension) {
        return place.to_owned();
    }
    path_below(place, case, extension)
}

/// Where `stats` saves a shader's listing, and `report` finds it.
pub fn path_for_listing(folder: &Path, name: &str, stage: &str) -> PathBuf {
    path_below(folder, &format!("{name}.{stage}"), "txt")
}

/// Under the case's whole path, which cannot lead out of the folder.
pub fn path_below(folder: &Path, case: &str, extension: &str) -> PathBuf {
    let parts = case.split('/').filter(|part| !matches!(*part, "" | "."));
    let below: PathBuf = parts
        .map(|part| if part == ".." { "__" } else { part })
        .collect();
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
    fn a_case_stays_below_the_folder() {
        assert_eq!(
            path_for_case(Path::new("out"), "/../a/b.frag", "png"),
            Path::new("out/__/a/b.frag.png")
        );
        assert_eq!(
            path_for_case(Path::new("one.png"), "a", "png"),
            Path::new("one.png")
        );
    }
}
