//! The names of objects and the locations of variables, which are asked for many at a time.

use shadersim_glsl::Script;
use shadersim_glsl::script::Command;

use super::read::words;
use super::{Linked, Result};
use crate::client::{Argument, Ticket, arguments};

/// How many names for objects of one kind are asked for at once.
const NAMES_AT_ONCE: u32 = 32;
/// The replies to so many calls fit in the socket while more calls are being written.
const LOCATIONS_AT_ONCE: usize = 512;

impl Linked<'_> {
    /// Gets the first names for the kinds of object that most scripts make.
    pub(super) fn stock_names(&mut self) -> Result<()> {
        let functions = [
            "glGenBuffers",
            "glGenFramebuffers",
            "glGenRenderbuffers",
            "glGenTextures",
        ];
        for (function, ticket) in functions.map(|it| (it, self.ask_for_names(it))) {
            self.note_names(function, ticket)?;
        }
        Ok(())
    }

    /// Takes the name for one object from a function such as `glGenBuffers`.
    pub(super) fn generate(&mut self, function: &'static str) -> Result<u32> {
        if let Some(name) = self.gl.spare_names.get_mut(function).and_then(Vec::pop) {
            return Ok(name);
        }
        let ticket = self.ask_for_names(function);
        Ok(self.note_names(function, ticket)?.pop().unwrap_or(0))
    }

    fn ask_for_names(&mut self, function: &str) -> Ticket {
        let room = Argument::Out(4 * NAMES_AT_ONCE as usize);
        self.client
            .ask_later(function, arguments![NAMES_AT_ONCE, room])
    }

    fn note_names(&mut self, function: &'static str, ticket: Ticket) -> Result<&mut Vec<u32>> {
        let names = words(&self.client.reply(ticket)?.output);
        let spare = self.gl.spare_names.entry(function).or_default();
        spare.extend(names.into_iter().rev());
        Ok(spare)
    }

    /// Asks for the locations that a script will need.
    pub(super) fn locate_all(&mut self, script: &Script) -> Result<()> {
        let columns = script.vertex_data.columns.iter().map(|column| &column.name);
        let attributes = columns.filter(|name| !name.starts_with("gl_"));
        let mut wanted = Vec::from_iter(attributes.map(|name| ("glGetAttribLocation", name)));
        for command in script.commands() {
            if let Command::Uniform { name, .. } = command
                && !self.is_in_active_block(name)
            {
                wanted.push(("glGetUniformLocation", name));
            }
        }
        wanted.retain(|(_, name)| !self.gl.locations.contains_key(*name));
        let mut tickets = Vec::new();
        for (function, name) in wanted.into_iter().take(LOCATIONS_AT_ONCE) {
            let arguments = arguments![self.gl.name, name.as_str()];
            tickets.push((name, self.client.ask_later(function, arguments)));
        }
        for (name, ticket) in tickets {
            self.note_location(name, ticket)?;
        }
        Ok(())
    }

    /// `function` is `glGetUniformLocation` or `glGetAttribLocation`.
    pub(super) fn location(&mut self, function: &str, name: &str) -> Result<Option<u32>> {
        if let Some(&location) = self.gl.locations.get(name) {
            return Ok(location);
        }
        let ticket = self
            .client
            .ask_later(function, arguments![self.gl.name, name]);
        self.note_location(name, ticket)
    }

    fn note_location(&mut self, name: &str, ticket: Ticket) -> Result<Option<u32>> {
        let answer = self.client.reply(ticket)?.result();
        let location = (answer.cast_signed() >= 0).then_some(answer);
        Ok(*self.gl.locations.entry(name.to_owned()).or_insert(location))
    }
}
