//! The GPU of one process, and the tests that `c/tests.c` finds in that process.

use std::io::{BufReader, IoSlice};
use std::mem::{MaybeUninit, take};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitStatus;

use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use shadersim::{Fault, Gpu};
use shadersim_backend::Ending;

use super::{Claim, Server, Test, read_strings};
use crate::bridge::Bridge;
use crate::error::{Context, Result};
use crate::kernel::Ioctl;
use crate::prose;

/// The messages of `c/tests.c`, and the size of their reply.
const BEGINS: u32 = 0x100;
const ENDS: u32 = 0x101;
const EXITS: u32 = 0x102;
const DIES: u32 = 0x103;
const OBJECTION_SIZE: usize = 256;

struct Process<'a> {
    server: &'a Server<'a>,
    bridge: Bridge,
    command: String,
    /// The case of dEQP's that has begun.
    case: Option<String>,
    /// Whether it prints its results, as dEQP and piglit do. Otherwise its exit status is one.
    has_claimed: bool,
    /// The first fault of the current test.
    ending: Ending,
    /// Why the first of its tests had to fail.
    objection: Option<String>,
}

/// Serves a process until it ends.
pub(super) fn serve(
    server: &Server<'_>,
    mut socket: BufReader<UnixStream>,
    gpu: Gpu,
) -> Result<()> {
    let Ok(command) = read_strings(&mut socket) else {
        return Ok(());
    };
    let program = server.program;
    let (bridge, memory) = Bridge::new(
        socket,
        gpu,
        program.driver.description(),
        Some(program.emulation),
    )
    .doing("set up the GPU's memory")?;
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    let files = [memory.as_fd()];
    control.push(SendAncillaryMessage::ScmRights(&files));
    if let Some(socket) = bridge.fd() {
        // If the process has ended, the next read says so.
        let _ = sendmsg(
            socket,
            &[IoSlice::new(&[0])],
            &mut control,
            SendFlags::NOSIGNAL,
        );
    }
    let words = Vec::from_iter(command.iter().map(|word| word.to_string_lossy()));
    let mut process = Process {
        server,
        bridge,
        command: words.join(" "),
        case: None,
        has_claimed: false,
        ending: Ending::Finished,
        objection: None,
    };
    process.run();
    Ok(())
}

impl Process<'_> {
    fn run(&mut self) {
        while self.ending != Ending::OwnBug {
            match self.bridge.receive() {
                Ok(Some(message)) => self.handle(message),
                Ok(None) => break,
                Err(fault) => self.note(fault.into()),
            }
        }
        if self.case.is_some() {
            self.note(Ending::crashed(
                "the process ended in the middle of the case",
            ));
        }
        self.end_test(None);
        if let Some(recording) = self.bridge.take_recording() {
            self.server.audience.keep(recording, false);
        }
    }

    fn handle(&mut self, mut message: Ioctl) {
        let text = |array: usize| String::from_utf8_lossy(&message.arrays[array]).into_owned();
        let objection = match message.number {
            BEGINS => {
                self.end_test(None);
                self.case = Some(text(0));
                None
            }
            ENDS => {
                self.has_claimed = true;
                self.end_test(Some(prose::claim(&text(0), &text(1))))
            }
            EXITS => {
                let status = text(0);
                if self.case.is_none() && (self.has_claimed || status == "0") {
                    self.end_test(None);
                } else if self.case.is_none() {
                    let words = format!("the process exited with {status}");
                    self.end_test(Some(Claim::Failed(words)));
                }
                self.objection.clone()
            }
            DIES => {
                let status = ExitStatus::from_raw(message.device as i32);
                return self.note(Ending::crashed(format!("the process died: {status}")));
            }
            _ => return self.execute(message),
        };
        message.argument = objection.unwrap_or_default().into_bytes();
        message.argument.truncate(OBJECTION_SIZE - 1);
        message.argument.resize(OBJECTION_SIZE, 0);
        self.bridge.reply(&message);
    }

    /// After a fault the process goes on, with whatever the job has left in memory.
    fn execute(&mut self, mut ioctl: Ioctl) {
        let work = AssertUnwindSafe(|| self.bridge.execute(&mut ioctl));
        match self.server.in_turn(|| catch_unwind(work)) {
            Ok(Ok(())) => {}
            Ok(Err(fault)) => {
                // Each further draw of the test could take as long again.
                if let (Fault::Timeout(_), Some(device)) = (&fault, self.bridge.device()) {
                    device.instruments().only_binds = true;
                }
                self.note(fault.into());
            }
            Err(_) => return self.ending = Ending::OwnBug,
        }
        self.bridge.reply(&ioctl);
    }

    fn note(&mut self, ending: Ending) {
        if self.ending.is_finished() {
            self.ending = ending;
        }
    }

    /// Reports what has happened since the last call, unless that is nothing. Returns why it must
    /// fail.
    fn end_test(&mut self, claim: Option<Claim>) -> Option<String> {
        while let Some(rest) = self
            .bridge
            .end_wait()
            .filter(|_| self.ending != Ending::OwnBug)
        {
            self.execute(rest);
        }
        let mut observation = self.bridge.take_unrecorded();
        observation.ending = take(&mut self.ending);
        let is_empty = observation.jobs == 0 && observation.ending.is_finished();
        if is_empty && (claim.is_none() || !self.has_claimed) {
            return None;
        }
        let name = self.case.take().unwrap_or_else(|| self.command.clone());
        let objection = self.server.audience.judge(Test {
            name,
            claim,
            observation,
        })?;
        if let Some(recording) = self.bridge.take_recording() {
            self.server.audience.keep(recording, true);
        }
        self.objection.get_or_insert_with(|| objection.clone());
        Some(objection)
    }
}
