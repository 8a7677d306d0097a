//! The shaders in what `cffdump` and `crashdec` print: runs of lines with an index and a raw word.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::BufRead;

use shadersim::ir3::{Assembler, Profile, Shader, Worded};
use shadersim::{InputError, Stage};

use super::lines::Lines;
use crate::pasted;

type NumberedLines = Vec<(usize, String)>;

/// The stages as the names of registers and state blocks have them.
const STAGES: [(&str, Stage); 7] = [
    ("_VS_", Stage::Vertex),
    ("_HS_", Stage::TessControl),
    ("_DS_", Stage::TessEval),
    ("_GS_", Stage::Geometry),
    ("_FS_", Stage::Fragment),
    ("_PS_", Stage::Fragment),
    ("_CS_", Stage::Compute),
];

/// Whether a line holds an instruction with its raw word.
pub fn is_dumped(line: &str) -> bool {
    Worded::parse(line).is_some()
}

/// Yields each distinct shader once, with the line of its first instruction. A dump repeats them
/// for every draw.
pub struct Dumped<R> {
    profile: &'static Profile,
    input: Lines<R>,
    /// The shader in hand: the number and the text of each line.
    lines: Vec<(usize, String)>,
    stage: Option<Stage>,
    /// The stage of the last register or packet that points at a shader.
    named_stage: Option<Stage>,
    /// The lines that follow show an instruction cache, which holds scraps.
    is_in_cache: bool,
    seen: HashSet<u64>,
}

impl<R: BufRead> Dumped<R> {
    /// Starts at the top of a dump.
    pub fn new(profile: &'static Profile, input: R) -> Self {
        let (lines, stage, named_stage, is_in_cache, seen) = Default::default();
        Self {
            profile,
            input: Lines::new(input),
            lines,
            stage,
            named_stage,
            is_in_cache,
            seen,
        }
    }

    fn next_line(&mut self) -> Result<Option<String>, InputError> {
        Ok(self
            .input
            .advance()?
            .then(|| pasted::plain(&self.input.text).into_owned()))
    }

    fn note_context(&mut self, line: &str) {
        if ["_BASE", "_OBJ_START", "_SHADER"]
            .iter()
            .any(|pointer| line.contains(pointer))
        {
            self.named_stage = STAGES
                .iter()
                .find(|(part, _)| line.contains(part))
                .map(|&(_, stage)| stage);
        }
        self.is_in_cache =
            line.contains("- bank: ") || (self.is_in_cache && line.contains("size: "));
    }

    /// Reads up to the first line of the following shader, and returns the lines of the one in
    /// hand.
    fn next_lines(&mut self) -> Result<(NumberedLines, Option<Stage>), InputError> {
        while let Some(line) = self.next_line()? {
            match Worded::parse(&line) {
                None => self.note_context(&line),
                Some(worded) if self.is_in_cache || worded.is_label() => {}
                Some(worded) if worded.index == 0 || self.lines.is_empty() => {
                    let stage = std::mem::replace(&mut self.stage, self.named_stage.take());
                    let lines = std::mem::replace(&mut self.lines, vec![(self.input.number, line)]);
                    if !lines.is_empty() {
                        return Ok((lines, stage));
                    }
                }
                Some(_) if self.lines.len() <= Shader::MAX_INSTRUCTIONS => {
                    self.lines.push((self.input.number, line));
                }
                Some(_) => {}
            }
        }
        Ok((std::mem::take(&mut self.lines), self.stage))
    }

    fn next_shader(&mut self) -> Result<Option<(usize, Shader)>, InputError> {
        loop {
            let (lines, stage) = self.next_lines()?;
            let Some(&(first_line, _)) = lines.first() else {
                return Ok(None);
            };
            let mut hasher = DefaultHasher::new();
            for worded in lines.iter().filter_map(|(_, line)| Worded::parse(line)) {
                worded.hash(&mut hasher);
            }
            if self.seen.insert(hasher.finish()) {
                let mut assembler = Assembler::new(self.profile);
                for (number, line) in &lines {
                    assembler.line(*number, line)?;
                }
                return Ok(Some((
                    first_line,
                    Shader {
                        stage,
                        ..assembler.finish()?
                    },
                )));
            }
        }
    }
}

impl<R: BufRead> Iterator for Dumped<R> {
    type Item = Result<(usize, Shader), InputError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_shader().transpose()
    }
}
