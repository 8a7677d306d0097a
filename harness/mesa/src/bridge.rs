//! Our end of the bridge: the emulated GPU that serves one process's ioctls.

use std::fs::File;
use std::io::{self, BufReader, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;

use rustix::fs::{MemfdFlags, memfd_create};
use shadersim::gpu::recording::Recorder;
use shadersim::gpu::{Device, Job};
use shadersim::machine::{Image, Memory};
use shadersim::{Fault, Gpu};
use shadersim_backend::{Emulation, Observation};

use crate::kernel::{Ioctl, Kernel};

pub(crate) struct Bridge {
    /// Absent once the child has closed its end, or sent nonsense.
    socket: Option<BufReader<UnixStream>>,
    kernel: Kernel,
    memory: Memory,
    /// Absent when the driver is only asked to compile.
    device: Option<Device>,
    recorder: Option<Recorder>,
    keep_target: bool,
    observed: Observation,
}

impl Bridge {
    /// Also returns the socket and the memory file that the child must inherit.
    pub(crate) fn new(
        gpu: Gpu,
        origin: String,
        emulation: Option<&Emulation>,
    ) -> io::Result<(Self, [OwnedFd; 2])> {
        let (ours, theirs) = UnixStream::pair()?;
        let file = File::from(memfd_create("shadersim", MemfdFlags::CLOEXEC)?);
        let bridge = Self {
            socket: Some(BufReader::new(ours)),
            kernel: Kernel::new(gpu),
            memory: Memory::shared(&file)?,
            device: emulation.map(|emulation| Device::new(gpu, emulation.options.clone())),
            recorder: emulation
                .filter(|emulation| emulation.record)
                .map(|_| Recorder::new(gpu, origin))
                .transpose()?,
            keep_target: emulation.is_some_and(|emulation| emulation.keep_target),
            observed: Observation::default(),
        };
        Ok((bridge, [theirs.into(), file.into()]))
    }

    pub(crate) fn kernel_name(&self) -> &'static str {
        self.kernel.name()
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

    /// Serves one ioctl. After a fault the child gets no reply, so it goes no further.
    pub(crate) fn serve(&mut self) -> Result<(), Fault> {
        // Unless all goes well the socket is dropped, which ends a child that is still there.
        let Some(mut socket) = self.socket.take() else {
            return Ok(());
        };
        let malformed = |error: io::Error| Fault::unsupported(error.to_string());
        let mut ioctl = match Ioctl::read(&mut socket) {
            Ok(ioctl) => ioctl,
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                return Err(malformed(error));
            }
            // The child has ended, and its status will say how.
            Err(_) => return Ok(()),
        };
        let job = self.kernel.serve(&mut ioctl).map_err(malformed)?;
        job.map(|job| self.run(&job)).transpose()?;
        if !ioctl.wants_reply || socket.get_mut().write_all(&ioctl.argument).is_ok() {
            self.socket = Some(socket);
        }
        Ok(())
    }

    fn run(&mut self, job: &Job) -> Result<(), Fault> {
        let Some(device) = &mut self.device else {
            return Ok(());
        };
        self.observed.jobs += 1;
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
            report: self
                .device
                .as_mut()
                .map(Device::take_report)
                .unwrap_or_default(),
            recording: self.recorder.take().and_then(Recorder::finish),
            ..std::mem::take(&mut self.observed)
        }
    }
}
