//! DRM's sync objects, of which turnip makes Vulkan's fences and semaphores. The shim's own are
//! always signalled.
//!
//! Jobs finish in the order of their submits, so a fence is the number of a job. An object holds
//! one fence for each point of its timeline, and a binary one has only the point 0. No call blocks
//! here: the bridge repeats a wait until its time is up.

use std::collections::{BTreeMap, HashMap};

use rustix::io::Errno;
use shadersim::Fault;

use super::ioctl::{Ioctl, Outcome, double_word_at, word_at};

const CREATE: u32 = 0xbf;
const DESTROY: u32 = 0xc0;
const HANDLE_TO_FD: u32 = 0xc1;
const FD_TO_HANDLE: u32 = 0xc2;
const WAIT: u32 = 0xc3;
const RESET: u32 = 0xc4;
const SIGNAL: u32 = 0xc5;
const TIMELINE_WAIT: u32 = 0xca;
const QUERY: u32 = 0xcb;
const TRANSFER: u32 = 0xcc;
const TIMELINE_SIGNAL: u32 = 0xcd;

const CREATE_SIGNALLED: u32 = 1;
const AS_SYNC_FILE: u32 = 1;
const WAIT_FOR_ALL: u32 = 1;
const WAIT_FOR_SUBMIT: u32 = 2;
const WAIT_AVAILABLE: u32 = 4;
/// That of `drm_msm_syncobj`.
const SIGNAL_SIZE: usize = 16;

/// The number of a job, from 1 on.
type Fence = u64;
const SIGNALLED: Fence = 0;

/// The sync objects of one process.
#[derive(Default)]
pub(super) struct SyncObjects {
    /// By handle, the fence of each point.
    objects: HashMap<u32, BTreeMap<u64, Fence>>,
    last_handle: u32,
    submitted: Fence,
    finished: Fence,
}

impl SyncObjects {
    /// Whether an ioctl is about them.
    pub(super) fn serves(number: u32) -> bool {
        matches!(number, CREATE..=SIGNAL | TIMELINE_WAIT..=TIMELINE_SIGNAL)
    }

    /// Takes note of a job, and of the points that it will signal.
    pub(super) fn submit(&mut self, signals: &[u8]) -> Result<(), Fault> {
        self.submitted += 1;
        for signal in signals.chunks_exact(SIGNAL_SIZE) {
            self.attach(
                word_at(signal, 0)?,
                double_word_at(signal, 8)?,
                self.submitted,
            );
        }
        Ok(())
    }

    /// The oldest unfinished job has ended.
    pub(super) fn finish_job(&mut self) {
        self.finished += 1;
    }

    pub(super) fn serve(&mut self, ioctl: &mut Ioctl) -> Result<(), Fault> {
        let places = places(ioctl);
        match ioctl.number {
            CREATE => {
                self.last_handle = self.last_handle.wrapping_add(1).max(1);
                self.objects.insert(self.last_handle, BTreeMap::new());
                if ioctl.word(4)? & CREATE_SIGNALLED != 0 {
                    self.attach(self.last_handle, 0, SIGNALLED);
                }
                ioctl.answer(0, &self.last_handle.to_le_bytes())?;
            }
            DESTROY => drop(self.objects.remove(&ioctl.word(0)?)),
            RESET => {
                for (handle, _) in places {
                    self.objects.entry(handle).and_modify(BTreeMap::clear);
                }
            }
            SIGNAL | TIMELINE_SIGNAL => {
                for (handle, point) in places {
                    self.attach(handle, point, SIGNALLED);
                }
            }
            WAIT => self.wait(ioctl, &places, 20)?,
            TIMELINE_WAIT => self.wait(ioctl, &places, 28)?,
            QUERY => {
                // The bridge reads the points after the argument.
                let values = places.iter().map(|&(handle, _)| self.value(handle));
                ioctl.argument.extend(values.flat_map(u64::to_le_bytes));
            }
            TRANSFER => match self.fence(ioctl.word(0)?, ioctl.double_word(8)?) {
                Some(fence) => self.attach(ioctl.word(4)?, ioctl.double_word(16)?, fence),
                None => ioctl.outcome = Outcome::Fails(Errno::INVAL),
            },
            _ => return self.share(ioctl),
        }
        Ok(())
    }

    /// The only sync files are those that the bridge makes, which are signalled from the start.
    fn share(&mut self, ioctl: &mut Ioctl) -> Result<(), Fault> {
        let handle = ioctl.word(0)?;
        let is_sync_file = ioctl.word(4)? == AS_SYNC_FILE;
        ioctl.outcome = Outcome::Fails(Errno::INVAL);
        match (ioctl.number, self.fence(handle, 0)) {
            _ if !is_sync_file => Err(Fault::unsupported(
                "a fence or semaphore that is shared as an opaque descriptor",
            )),
            (HANDLE_TO_FD, None) => Ok(()),
            (HANDLE_TO_FD, Some(fence)) if fence > self.finished => Err(Fault::unsupported(
                "a sync file of a job that waits for the host",
            )),
            (number, _) => {
                if number == FD_TO_HANDLE {
                    self.attach(handle, 0, SIGNALLED);
                }
                ioctl.outcome = Outcome::Succeeds;
                Ok(())
            }
        }
    }

    fn attach(&mut self, handle: u32, point: u64, fence: Fence) {
        let reached = self.value(handle);
        let Some(points) = self.objects.get_mut(&handle) else {
            return;
        };
        // A point counts only once all before it do, and those that are past need no entry.
        if point == 0 {
            points.clear();
        }
        let earlier = points.last_key_value().map_or(fence, |(_, &last)| last);
        *points = points.split_off(&reached);
        points.insert(point, fence.max(earlier));
    }

    /// The fence after which an object has reached a point, if one has been submitted.
    fn fence(&self, handle: u32, point: u64) -> Option<Fence> {
        let mut from_point = self.objects.get(&handle)?.range(point..);
        let entry = match point {
            0 => from_point.next_back(),
            _ => from_point.next(),
        };
        entry.map(|(_, &fence)| fence)
    }

    /// The point that a timeline has reached.
    fn value(&self, handle: u32) -> u64 {
        let mut points = self.objects.get(&handle).into_iter().flatten();
        let reached = points.rfind(|&(_, &fence)| fence <= self.finished);
        reached.map_or(0, |(&point, _)| point)
    }

    /// The word after the flags takes the index of the first place that is ready.
    fn wait(&self, ioctl: &mut Ioctl, places: &[(u32, u64)], flags_at: usize) -> Result<(), Fault> {
        let flags = ioctl.word(flags_at)?;
        let fences = Vec::from_iter(
            places
                .iter()
                .map(|&(handle, point)| self.fence(handle, point)),
        );
        let is_ready = |fence: &Option<Fence>| {
            fence.is_some_and(|fence| fence <= self.finished || flags & WAIT_AVAILABLE != 0)
        };
        let may_wait = flags & WAIT_FOR_ALL != 0 && !fences.iter().all(is_ready);
        match fences.iter().position(is_ready) {
            _ if fences.contains(&None) && flags & (WAIT_FOR_SUBMIT | WAIT_AVAILABLE) == 0 => {
                ioctl.outcome = Outcome::Fails(Errno::INVAL);
            }
            Some(first) if !may_wait => {
                ioctl.answer(flags_at + 4, &(first as u32).to_le_bytes())?;
            }
            _ => ioctl.outcome = Outcome::Fails(Errno::TIME),
        }
        Ok(())
    }
}

/// The handles that an ioctl lists, each with its point.
fn places(ioctl: &Ioctl) -> Vec<(u32, u64)> {
    let [handles, points, _] = &ioctl.arrays;
    let handles = handles.as_chunks().0.iter().copied();
    let points = points.as_chunks().0.iter().copied();
    let points = points.map(u64::from_le_bytes).chain(std::iter::repeat(0));
    handles.map(u32::from_le_bytes).zip(points).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(objects: &mut SyncObjects, number: u32, argument: &[u32], arrays: &[&[u32]]) -> Ioctl {
        let mut ioctl = Ioctl::of_words(number, argument, arrays);
        objects.serve(&mut ioctl).unwrap();
        ioctl
    }

    fn has_reached(objects: &mut SyncObjects, handle: u32, point: u32) -> bool {
        let argument = [0, 0, 0, 0, 0, 0, 1, WAIT_FOR_SUBMIT, 0];
        call(objects, TIMELINE_WAIT, &argument, &[&[handle], &[point, 0]]).outcome
            == Outcome::Succeeds
    }

    fn submit(objects: &mut SyncObjects, handle: u32, point: u32) {
        let signal = [handle, 0, point, 0].map(u32::to_le_bytes);
        objects.submit(signal.as_flattened()).unwrap();
    }

    #[test]
    fn a_fence_is_signalled_from_the_end_of_its_job_until_it_is_reset() {
        let objects = &mut SyncObjects::default();
        let fence = call(objects, CREATE, &[0, 0], &[]).word(0).unwrap();
        assert!(!has_reached(objects, fence, 0));
        submit(objects, fence, 0);
        assert!(!has_reached(objects, fence, 0));
        objects.finish_job();
        assert!(has_reached(objects, fence, 0));
        call(objects, RESET, &[], &[&[fence]]);
        assert!(!has_reached(objects, fence, 0));
    }

    #[test]
    fn a_timeline_reaches_its_points_in_order() {
        let objects = &mut SyncObjects::default();
        let timeline = call(objects, CREATE, &[0, 0], &[]).word(0).unwrap();
        call(objects, TIMELINE_SIGNAL, &[], &[&[timeline], &[3, 0]]);
        submit(objects, timeline, 5);
        call(objects, TIMELINE_SIGNAL, &[], &[&[timeline], &[9, 0]]);
        let value = |objects: &mut SyncObjects| {
            call(objects, QUERY, &[], &[&[timeline], &[0, 0]]).double_word(0)
        };
        assert_eq!(value(objects), Ok(3));
        assert!(has_reached(objects, timeline, 2) && !has_reached(objects, timeline, 4));
        objects.finish_job();
        assert_eq!(value(objects), Ok(9));
        assert!(has_reached(objects, timeline, 4) && !has_reached(objects, timeline, 10));
    }
}
