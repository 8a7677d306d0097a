//! The fragment shaders in what lima prints: `LIMA_DEBUG=pp` logs and `LIMA_DEBUG=dump` files.
//!
//! Lima's disassembly loses bits, so only the raw words are read.

use std::collections::HashSet;
use std::io::BufRead;

use nom::bytes::complete::tag;
use nom::character::complete as character;
use nom::character::complete::{digit1, space0};
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};
use shadersim::InputError;
use shadersim::pp::{self, Interface, Register, Shader};

use super::lines::Lines;

const CODE_HEADING: &str = "========ppir codegen========";
const OUTPUTS_HEADING: &str = "======ppir output regs======";
const CODE_END: &str = "-----------------------";
const DUMPED_SHADER: &str = "add fs at va ";
const DUMPED_STATE: &str = "add render state at va ";

/// Whether a line shows that its file is one that [`Reader`] reads.
pub fn is_marker(line: &str) -> bool {
    [CODE_HEADING, OUTPUTS_HEADING, DUMPED_SHADER]
        .iter()
        .any(|marker| line.starts_with(marker))
}

/// A shader and what the log says about it.
#[derive(Clone, Debug)]
pub struct LoggedShader {
    /// NIR's name for it, or its address in a dump.
    pub name: String,
    /// The program, with lines of the log as its source lines. It has no instruction if the GLSL
    /// does nothing.
    pub shader: Shader,
    /// The words, as the log has them.
    pub words: Vec<u32>,
    /// Lima's disassembly of each instruction, where the log has it.
    pub disassembly: Vec<String>,
}

/// Reads the shaders of a log one at a time. A dump repeats a shader for each draw: only the first
/// with each interface comes out.
pub struct Reader<R> {
    lines: Lines<R>,
    /// The current line is to be looked at again.
    line_is_unread: bool,
    name: Option<String>,
    interface: Interface,
    dumped: HashSet<(Vec<u32>, Interface)>,
}

impl<R: BufRead> Iterator for Reader<R> {
    type Item = Result<LoggedShader, InputError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_shader().transpose()
    }
}

impl<R: BufRead> Reader<R> {
    /// Starts at the top of a log.
    pub fn new(input: R) -> Self {
        Self {
            lines: Lines::new(input),
            line_is_unread: false,
            name: None,
            interface: Interface::default(),
            dumped: HashSet::new(),
        }
    }

    /// Moves to the next line. Returns false at the end of the input.
    fn advance(&mut self) -> Result<bool, InputError> {
        Ok(std::mem::take(&mut self.line_is_unread) || self.lines.advance()?)
    }

    /// Moves to a line that must be there.
    fn advance_within(&mut self, what: &str) -> Result<(), InputError> {
        if !self.advance()? {
            return Err(self.error(format!("the input ends inside {what}")));
        }
        self.line_is_unread = is_marker(&self.lines.text);
        if self.line_is_unread {
            Err(self.error(format!("{what} is cut off")))
        } else {
            Ok(())
        }
    }

    fn error(&self, message: impl Into<String>) -> InputError {
        InputError::at_line(self.lines.number.max(1), message)
    }

    fn next_shader(&mut self) -> Result<Option<LoggedShader>, InputError> {
        while self.advance()? {
            let line = self.lines.text.trim_end();
            if line == CODE_HEADING {
                return self.read_listing().map(Some);
            } else if line == OUTPUTS_HEADING {
                self.interface = Interface::default();
            } else if line.starts_with("shader: ") {
                self.name = None;
                self.interface = Interface::default();
            } else if let Some(name) = line.strip_prefix("name: ") {
                self.name = Some(name.to_owned());
            } else if let Ok((_, (output, register))) = output_line(line) {
                if register.0 > Register::DISCARD.0 {
                    return Err(self.error(format!("there is no register ${}", register.0)));
                }
                match output {
                    "COLOR0" => self.interface.color = Some(register),
                    "COLOR1" => self.interface.color1 = Some(register),
                    _ => self.interface.depth = Some(register),
                }
            } else if let Some(address) = line.strip_prefix(DUMPED_SHADER) {
                let logged = self.read_dumped(format!("fs at 0x{address}"))?;
                if self
                    .dumped
                    .insert((logged.words.clone(), logged.shader.interface.clone()))
                {
                    return Ok(Some(logged));
                }
            }
        }
        Ok(None)
    }

    /// Reads what follows [`CODE_HEADING`]: for each instruction, lines of words and one of
    /// disassembly.
    fn read_listing(&mut self) -> Result<LoggedShader, InputError> {
        const WHAT: &str = "a PP listing";
        let name = self
            .name
            .take()
            .unwrap_or_else(|| format!("shader at line {}", self.lines.number));
        let interface = std::mem::take(&mut self.interface);
        let mut words = Vec::new();
        let mut lines = Vec::new();
        let mut disassembly = Vec::new();
        loop {
            self.advance_within(WHAT)?;
            if self.lines.text.trim_end() == CODE_END {
                break;
            }
            // The program's other output may come between instructions.
            let Ok((rest, offset)) = instruction_prefix(&self.lines.text) else {
                continue;
            };
            let start = words.len();
            if offset as usize != start {
                return Err(self.error(format!(
                    "expected the instruction at word {start}, found {offset}"
                )));
            }
            words.extend(
                hex_words(rest).ok_or_else(|| self.error("expected words of eight hex digits"))?,
            );
            self.advance_within(WHAT)?;
            while let Some(more) = hex_words(&self.lines.text) {
                words.extend(more);
                self.advance_within(WHAT)?;
            }
            let needed = pp::measure(words[start]).0;
            let found = words.len() - start;
            if needed != found {
                return Err(self.error(format!(
                    "this instruction's slots take {needed} words, but {found} are listed"
                )));
            }
            lines.push(self.lines.number);
            disassembly.push(self.lines.text.trim().to_owned());
        }
        let shader = self.decode(&words, interface, lines)?;
        Ok(LoggedShader {
            name,
            shader,
            words,
            disassembly,
        })
    }

    /// Reads what follows [`DUMPED_SHADER`]: the words, the disassembly and later the draw's render
    /// state.
    fn read_dumped(&mut self, name: String) -> Result<LoggedShader, InputError> {
        let words = self.read_blob("a dumped shader")?;
        let mut lines = Vec::new();
        let mut disassembly = Vec::new();
        let mut interface = Interface::default();
        while self.advance()? {
            if let Ok((text, _)) = dumped_prefix(&self.lines.text) {
                lines.push(self.lines.number);
                disassembly.push(text.trim().to_owned());
            } else if self.lines.text.starts_with(DUMPED_STATE) {
                let state = self.read_blob("a dumped render state")?;
                let state = state
                    .as_slice()
                    .try_into()
                    .map_err(|_| self.error("a render state has 16 words"))?;
                interface = Interface::from_render_state(state);
                break;
            } else if is_marker(&self.lines.text) {
                self.line_is_unread = true;
                break;
            }
        }
        // Lima pads the program that stands in for an empty one with zeros.
        let words = words[..pp::program_length(words.iter().copied()).min(words.len())].to_vec();
        let shader = self.decode(&words, interface, lines)?;
        Ok(LoggedShader {
            name,
            shader,
            words,
            disassembly,
        })
    }

    /// Reads `{ 0x00000001, ... }`.
    fn read_blob(&mut self, what: &str) -> Result<Vec<u32>, InputError> {
        let mut words = Vec::new();
        loop {
            self.advance_within(what)?;
            let data = self.lines.text.split("/*").next().unwrap_or_default();
            for word in data
                .split([' ', '\t', ',', '{', '}', '\r', '\n'])
                .filter(|word| !word.is_empty())
            {
                let value = word.strip_prefix("0x").and_then(hex_word);
                words.push(value.ok_or_else(|| {
                    self.error(format!("expected a word of {what}, found `{word}`"))
                })?);
            }
            if self.lines.text.trim_end().ends_with('}') {
                return Ok(words);
            }
        }
    }

    fn decode(
        &self,
        words: &[u32],
        interface: Interface,
        source_lines: Vec<usize>,
    ) -> Result<Shader, InputError> {
        if words.is_empty() {
            return Ok(Shader::new(Vec::new(), interface));
        }
        let decoded = Shader::decode_words(words).map_err(|error| self.error(error.message))?;
        Ok(Shader {
            source_lines,
            interface,
            ..decoded
        })
    }
}

/// `OUTPUT_COLOR0: $2`
fn output_line(line: &str) -> IResult<&str, (&str, Register)> {
    let name = nom::branch::alt((tag("COLOR0"), tag("COLOR1"), tag("DEPTH")));
    (
        delimited(tag("OUTPUT_"), name, tag(": $")),
        character::u8.map(Register),
    )
        .parse(line)
}

/// `007 (@    12): `, giving the word offset.
fn instruction_prefix(line: &str) -> IResult<&str, u32> {
    delimited((digit1, tag(" (@"), space0), character::u32, tag("):")).parse(line)
}

/// `@    12: `
fn dumped_prefix(line: &str) -> IResult<&str, &str> {
    preceded((tag("@"), space0, digit1), tag(":")).parse(line)
}

fn hex_word(word: &str) -> Option<u32> {
    u32::from_str_radix(word, 16)
        .ok()
        .filter(|_| word.len() == 8)
}

/// The words of a line that holds some and nothing else.
fn hex_words(line: &str) -> Option<Vec<u32>> {
    line.split_whitespace()
        .map(hex_word)
        .collect::<Option<Vec<_>>>()
        .filter(|words| !words.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;
    use shadersim::Place;

    const SOURCE: &str =
        "load.v $1 0\nmul.v0 $2 $1 ^const0, add.v1 $2 ^v0 ^const1, const0 1 2 3 4, const1 5, stop";

    fn words() -> Vec<Vec<u32>> {
        Shader::assemble(SOURCE)
            .unwrap()
            .instruction_words()
            .collect()
    }

    fn log() -> String {
        let mut log =
            format!("name: GLSL7\n{OUTPUTS_HEADING}\nOUTPUT_COLOR0: $2\n{CODE_HEADING}\n");
        let mut offset = 0;
        for instruction in words() {
            let rows: Vec<String> = instruction
                .chunks(6)
                .map(|row| row.iter().map(|word| format!("{word:08x} ")).collect())
                .collect();
            log += &format!("009 (@{offset:6}): {}\nlossy text\n", rows.join("\n    "));
            offset += instruction.len();
        }
        log + CODE_END + "\n"
    }

    fn read(text: &str) -> Vec<Result<LoggedShader, InputError>> {
        Reader::new(text.as_bytes()).collect()
    }

    #[test]
    fn a_log_gives_words_outputs_and_lines() {
        let [Ok(logged)] = &read(&log())[..] else {
            panic!("expected one shader")
        };
        assert_eq!(
            (logged.name.as_str(), &logged.words),
            ("GLSL7", &words().concat())
        );
        assert_eq!(logged.shader.interface.color, Some(Register(2)));
        assert_eq!(
            [0, 1].map(|index| logged.shader.source_line(index)),
            [Some(6), Some(9)]
        );
    }

    #[test]
    fn a_cut_off_listing_is_an_error_that_spares_the_next() {
        let cut: String = log()
            .lines()
            .take(6)
            .map(|line| format!("{line}\n"))
            .collect();
        let [Err(error)] = &read(&cut)[..] else {
            panic!("expected one error")
        };
        assert_eq!(error.place, Place::Line(6));
        let [Err(_), Ok(logged)] = &read(&(cut + &log()))[..] else {
            panic!("expected an error, then a shader")
        };
        assert_eq!(logged.shader.interface.color, Some(Register(2)));
    }

    fn dumped_draw() -> String {
        let blob = |words: &[u32]| {
            let rows = words.chunks(4).map(|row| {
                row.iter()
                    .map(|word| format!("{word:#010x}, "))
                    .collect::<String>()
            });
            format!(
                "{{\n{}}}\n",
                rows.map(|row| format!("\t{row}/* 0x00000000 */\n"))
                    .collect::<String>()
            )
        };
        let mut state = [0; 16];
        state[8] = 2 << 16;
        format!(
            "{DUMPED_SHADER}1000\n{}{DUMPED_STATE}2000\n{}",
            blob(&words().concat()),
            blob(&state)
        )
    }

    #[test]
    fn a_dump_gives_each_shader_once_with_its_render_state() {
        let [Ok(logged)] = &read(&dumped_draw().repeat(2))[..] else {
            panic!("expected one shader")
        };
        assert_eq!(
            (&logged.words, logged.shader.interface.color),
            (&words().concat(), Some(Register(2)))
        );
    }

    #[test]
    fn damaged_lima_logs_are_refused_or_checked() {
        let samples = [log(), dumped_draw()].map(String::into_bytes);
        let mut checked = 0;
        shadersim_seeds::for_each_seed(1000, |random| {
            let text =
                String::from_utf8_lossy(&shadersim_seeds::damaged(random, &samples)).into_owned();
            let shaders = read(&crate::log::unwrap_lima(&text).unwrap_or(text));
            checked += shaders
                .iter()
                .flatten()
                .filter(|logged| logged.shader.check().is_ok())
                .count();
        });
        assert!(checked > 100, "{checked}");
    }
}
