//! The inputs that the audits share.

use std::path::{Path, PathBuf};
use std::time::Duration;

use shadersim::Gpu;
use shadersim_glsl::ShaderTest;
use shadersim_input::{Content, expand};
use shadersim_mesa::{Cache, Driver, Target};

use crate::Result;

/// No shader of shader-db takes Mesa this long.
pub const TIME_LIMIT: Duration = Duration::from_secs(600);

/// The `.shader_test` files below some paths, in order.
pub fn tests(paths: &[PathBuf]) -> Result<Vec<ShaderTest>> {
    let files = expand(paths, None).own.into_iter().map(|file| file.path);
    let is_test = |path: &PathBuf| {
        path.extension()
            .is_some_and(|extension| extension == "shader_test")
    };
    files.filter(is_test).map(|path| test(&path)).collect()
}

pub fn test(path: &Path) -> Result<ShaderTest> {
    let name = path.to_string_lossy();
    let content = Content::read(path).map_err(|error| format!("{name}: {error}"))?;
    Ok(ShaderTest::read(&name, &content.text())?)
}

/// `mesa` is a series, such as `26.1`, or a folder.
pub fn driver(mesa: &str, gpu: Gpu) -> Result<Driver> {
    Ok(Driver::new(
        &Cache::of_user()?,
        &mesa.parse()?,
        Target::Emulated(gpu),
        TIME_LIMIT,
    )?)
}
