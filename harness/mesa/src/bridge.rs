//! Our end of the bridge: the emulated GPU that serves one process's ioctls.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufReader, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{FallocateFlags, MemfdFlags, fallocate, memfd_create};
use shadersim::gpu::recording::{Recorder, Recording};
use shadersim::gpu::{Device, Job};
use shadersim::machine::{Image, Memory};
use shadersim::{Fault, Gpu};
use shadersim_backend::{Emulation, Observation};

use crate::kernel::{Ioctl, Kernel, malformed};

/// How long a job may wait for the host, as for a Vulkan event, and how often it looks meanwhile.
const LONGEST_WAIT: Duration = Duration::from_secs(10);
const LOOK_INTERVAL: Timespec = Timespec {
    tv_sec: 0,
    tv_nsec: 1_000_000,
};

pub(crate) struct Bridge {
    /// Absent once the child has closed its end, or sent nonsense.
    socket: Option<BufReader<UnixStream>>,
    kernel: Kernel,
    file: File,
    memory: Memory,
    /// Absent when the driver is only asked to compile.
    device: Option<Device>,
    /// Until when a job may wait for the host, if one does.
    deadline: Option<Instant>,
    /// The jobs that were submitted behind it.
    queue: VecDeque<Job>,
    recorder: Option<Recorder>,
    keep_target: bool,
    observed: Observation,
}

impl Bridge {
    /// Also returns the memory file, which the process must be given.
    pub(crate) fn new(
        socket: BufReader<UnixStream>,
        gpu: Gpu,
        origin: String,
        emulation: Option<&Emulation>,
    ) -> io::Result<(Self, OwnedFd)> {
        let file = File::from(memfd_create("shadersim", MemfdFlags::CLOEXEC)?);
        let bridge = Self {
            socket: Some(socket),
            kernel: Kernel::new(gpu),
            memory: Memory::shared(&file)?,
            file: file.try_clone()?,
            device: emulation.map(|emulation| Device::new(gpu, emulation.options.clone())),
            deadline: None,
            queue: VecDeque::new(),
            recorder: emulation
                .filter(|emulation| emulation.record)
                .map(|_| Recorder::new(gpu, origin))
                .transpose()?,
            keep_target: emulation.is_some_and(|emulation| emulation.keep_target),
            observed: Observation::default(),
        };
        Ok((bridge, file.into()))
    }

    pub(crate) fn device(&mut self) -> Option<&mut Device> {
        self.device.as_mut()
    }

    /// The socket, while it is open.
    pub(crate) fn fd(&self) -> Option<BorrowedFd<'_>> {
        Some(self.socket.as_ref()?.get_ref().as_fd())
    }

    /// Whether an ioctl waits that polling the socket would not show.
    pub(crate) fn has_buffered_ioctl(&self) -> bool {
        self.socket
            .as_ref()
            .is_some_and(|socket| !socket.buffer().is_empty())
    }

    /// Serves one ioctl of a program that never makes a job wait. After a fault the child gets no
    /// reply, so it goes no further.
    pub(crate) fn serve(&mut self) -> Result<(), Fault> {
        let Some(mut ioctl) = self.receive()? else {
            return Ok(());
        };
        self.execute(&mut ioctl)
            .and_then(|()| {
                self.end_wait()
                    .map_or(Ok(()), |mut rest| self.execute(&mut rest))
            })
            .inspect_err(|_| self.socket = None)?;
        self.reply(&ioctl);
        Ok(())
    }

    /// Waits for the next ioctl. There is none if the process has ended. One that asks for nothing
    /// stands in for it when a job that has waited must go on.
    pub(crate) fn receive(&mut self) -> Result<Option<Ioctl>, Fault> {
        while self.is_waiting() && !self.has_buffered_ioctl() {
            if self.must_go_on() {
                return Ok(Some(Ioctl::default()));
            }
            let socket = self
                .fd()
                .map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN));
            if poll(
                socket.into_iter().collect::<Vec<_>>().as_mut(),
                Some(&LOOK_INTERVAL),
            ) == Ok(1)
            {
                break;
            }
        }
        let Some(socket) = &mut self.socket else {
            return Ok(None);
        };
        // Dropping the socket ends a process that is still there.
        match Ioctl::read(socket).inspect_err(|_| self.socket = None) {
            Ok(ioctl) => Ok(Some(ioctl)),
            Err(error) if error.kind() == io::ErrorKind::InvalidData => Err(malformed()),
            Err(_) => Ok(None),
        }
    }

    /// Does what an ioctl asks, and corrects its answer.
    pub(crate) fn execute(&mut self, ioctl: &mut Ioctl) -> Result<(), Fault> {
        if let Some(freed) = self.kernel.freed_by(ioctl) {
            // If this fails, the pages only stay in use.
            let empty = FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE;
            let _ = fallocate(&self.file, empty, freed.address, freed.size);
        }
        self.queue.extend(self.kernel.serve(ioctl)?);
        let mut outcome = Ok(());
        while let Some(job) = self.next_job() {
            outcome = outcome.and(self.run(&job));
            let is_waiting = self.device.as_ref().is_some_and(Device::is_waiting);
            self.deadline = is_waiting.then(|| Instant::now() + LONGEST_WAIT);
            if !is_waiting {
                self.kernel.finish_job();
            }
        }
        outcome
    }

    fn is_waiting(&self) -> bool {
        self.deadline.is_some()
    }

    /// If a job waits for the host, puts an end to that with the ioctl that is returned.
    pub(crate) fn end_wait(&mut self) -> Option<Ioctl> {
        *self.deadline.as_mut()? = Instant::now();
        Some(Ioctl::default())
    }

    fn next_job(&mut self) -> Option<Job> {
        match self.deadline {
            Some(_) => self.must_go_on().then_some(Job::RESUME),
            None => self.queue.pop_front(),
        }
    }

    /// Whether the job that waits has what it waits for, or has waited too long.
    fn must_go_on(&self) -> bool {
        let is_ready = |device: &Device| device.can_go_on(&self.memory);
        self.device.as_ref().is_some_and(is_ready)
            || self
                .deadline
                .is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Sends its argument back, if the process waits for that.
    pub(crate) fn reply(&mut self, ioctl: &Ioctl) {
        if let Some(socket) = self.socket.as_mut().filter(|_| ioctl.wants_reply)
            && socket.get_mut().write_all(&ioctl.reply()).is_err()
        {
            self.socket = None;
        }
    }

    fn run(&mut self, job: &Job) -> Result<(), Fault> {
        let Some(device) = &mut self.device else {
            return Ok(());
        };
        self.observed.jobs += usize::from(!device.is_waiting());
        self.memory.set_buffers(&self.kernel.buffers());
        self.memory.set_read_only(self.kernel.read_only());
        let outcome = match &mut self.recorder {
            Some(recorder) => recorder.run(device, &mut self.memory, job),
            None => device.run(&mut self.memory, job),
        };
        if self.keep_target {
            // Now, because the driver may free the target before the case ends.
            self.observed.target = Image::latest_of_largest(
                self.observed.target.take(),
                device.last_target(&self.memory),
            );
        }
        outcome
    }

    /// What the emulator has seen since the last call. A recording ends with the first.
    pub(crate) fn take_observed(&mut self) -> Observation {
        Observation {
            recording: self.take_recording(),
            ..self.take_unrecorded()
        }
    }

    /// The same, while any recording goes on.
    pub(crate) fn take_unrecorded(&mut self) -> Observation {
        Observation {
            report: self
                .device
                .as_mut()
                .map(Device::take_report)
                .unwrap_or_default(),
            ..std::mem::take(&mut self.observed)
        }
    }

    /// Ends the recording.
    pub(crate) fn take_recording(&mut self) -> Option<Recording> {
        self.recorder.take()?.finish()
    }
}
