//! x
use shadersim::Shader;
pub fn is_shown(_: &Shader, _: &Shader, _: usize) -> bool {
    false
}
