//! Recognises, in what Mesa prints, that it did not compile a shader.

/// Words by which GLSL's compiler and linker say that the program is right but asks for too much.
const LACKS: [&str; 10] = [
    "not supported",
    "unsupported",
    "too many",
    "too large",
    "too much",
    "exceed",
    "insufficient",
    "maximum",
    "gl_max_",
    "must be unrolled",
];

/// Messages that have such words, though no GPU would take the program.
const MISTAKES: [&str; 3] = ["too many parameters", "too many arguments", "too many initializers"];

/// Why Mesa made no machine code. Each carries Mesa's own message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// The GPU or its driver lacks something that the shader needs.
    Lacks(String),
    /// The shader breaks the rules of its language.
    Invalid(String),
    /// The back end could not encode what it had made itself.
    Broken(String),
}

impl Refusal {
    /// Judges the log of a compile or link that failed.
    pub fn of_info_log(log: &str) -> Self {
        let errors: Vec<_> = log.lines().filter(|line| line.contains("error")).take(3).collect();
        let message = if errors.is_empty() { log.trim().to_owned() } else { errors.join("\n") };
        let lowercase = message.to_lowercase();
        // With one render target, `gl_FragData` has one element.
        let lacks_targets = message.ends_with("array index must be < 1");
        let is_mistake = MISTAKES.iter().any(|words| lowercase.contains(words));
        let lacks = lacks_targets || !is_mistake && LACKS.iter().any(|words| lowercase.contains(words));
        if lacks { Self::Lacks(message) } else { Self::Invalid(message) }
    }

    /// Looks for a back end's complaint among the lines on standard error. GL hears nothing of these: the driver just drops the draw.
    pub fn of_back_end(diagnostics: &[String]) -> Option<Self> {
        let is_complaint = |line: &&String| {
            line.starts_with("ppir: ")
                || line.starts_with("gpir: ")
                || line.starts_with("lima: ") && line.contains("too big")
                || line.starts_with("MESA: error: ") && line.contains(" failed!")
        };
        let line = diagnostics.iter().find(is_complaint)?.trim().to_owned();
        Some(if line.contains("assemble failed!") { Self::Broken(line) } else { Self::Lacks(line) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_is_not_the_shaders_fault() {
        let limit = "error: Too many fragment shader uniform components";
        assert_eq!(Refusal::of_info_log(limit), Refusal::Lacks(limit.to_owned()));
        let second_target = "0:73(2): error: array index must be < 1";
        assert_eq!(Refusal::of_info_log(second_target), Refusal::Lacks(second_target.to_owned()));
        let miscount = "0:4(9): error: too many parameters to `vec4' constructor";
        assert_eq!(Refusal::of_info_log(miscount), Refusal::Invalid(miscount.to_owned()));
        let typo = "0:3(2): error: `colour' undeclared";
        let log = format!("0:1(1): warning: extension `GL_X' unsupported\n{typo}\n");
        assert_eq!(Refusal::of_info_log(&log), Refusal::Invalid(typo.to_owned()));
    }

    #[test]
    fn a_dropped_draw_is_noticed() {
        let complaint = "ppir: unsupported nir_op: fdot3";
        assert_eq!(
            Refusal::of_back_end(&["PIGLIT TEST: 1 - a", complaint].map(str::to_owned)),
            Some(Refusal::Lacks(complaint.to_owned()))
        );
        assert!(matches!(
            Refusal::of_back_end(&["MESA: error: assemble failed! (a:b)".into()]),
            Some(Refusal::Broken(_))
        ));
        assert_eq!(Refusal::of_back_end(&["MESA: info: nop".to_owned()]), None);
    }
}
