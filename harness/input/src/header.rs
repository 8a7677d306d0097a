//! The lines at the top of a saved finding, as text. The judge gives them their meaning.

use shadersim_glsl::ShaderTest;

/// The first line, up to the number of the format.
pub const TITLE: &str = "# shadersim finding, format ";

/// Whether a text starts with a header.
pub fn starts(text: &str) -> bool {
    text.starts_with(TITLE)
}

/// The value on a `# name: value` line.
pub fn field<'a>(test: &'a ShaderTest, name: &str) -> Option<&'a str> {
    let value = |line: &'a str| {
        line.strip_prefix("# ")?
            .strip_prefix(name)?
            .strip_prefix(':')
    };
    test.preface.lines().find_map(value).map(str::trim)
}
