//! The lines that a child writes to a pipe, read without ever blocking.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read};
use std::os::fd::{AsFd, BorrowedFd};

/// More than a pipe holds, so one read takes all that was written before it.
const MOST_AT_ONCE: u64 = 1 << 20;

/// The default is a pipe that has ended.
#[derive(Default)]
pub(crate) struct Lines {
    pipe: Option<PipeReader>,
    unfinished: Vec<u8>,
    finished: VecDeque<String>,
}

impl Lines {
    /// Also returns the child's end.
    pub(crate) fn pipe() -> io::Result<(Self, PipeWriter)> {
        let (reader, writer) = io::pipe()?;
        rustix::io::ioctl_fionbio(&reader, true)?;
        Ok((
            Self {
                pipe: Some(reader),
                ..Self::default()
            },
            writer,
        ))
    }

    /// The pipe, until it has ended.
    pub(crate) fn fd(&self) -> Option<BorrowedFd<'_>> {
        self.pipe.as_ref().map(AsFd::as_fd)
    }

    pub(crate) fn read_available(&mut self) {
        let Some(pipe) = &mut self.pipe else { return };
        let has_ended = match pipe.take(MOST_AT_ONCE).read_to_end(&mut self.unfinished) {
            Ok(count) => (count as u64) < MOST_AT_ONCE,
            Err(error) => error.kind() != ErrorKind::WouldBlock,
        };
        let last_line_end = self.unfinished.iter().rposition(|&byte| byte == b'\n');
        let whole = if has_ended {
            self.unfinished.len()
        } else {
            last_line_end.map_or(0, |end| end + 1)
        };
        self.finished.extend(
            String::from_utf8_lossy(&self.unfinished[..whole])
                .lines()
                .map(str::to_owned),
        );
        self.unfinished.drain(..whole);
        self.pipe.take_if(|_| has_ended);
    }

    /// The next whole line that has been read.
    pub(crate) fn next(&mut self) -> Option<String> {
        self.finished.pop_front()
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_last_line_without_its_end_comes_when_the_pipe_closes() {
        let (mut lines, mut child) = Lines::pipe().unwrap();
        child.write_all(b"one\ntw").unwrap();
        lines.read_available();
        assert_eq!([lines.next(), lines.next()], [Some("one".to_owned()), None]);
        drop(child);
        lines.read_available();
        assert_eq!(
            (lines.next().as_deref(), lines.fd().is_some()),
            (Some("tw"), false)
        );
    }
}
