//! Work on several threads, with results in the order of the work.
//!
//! rayon's iterators give order only by collecting. Here results stream out, memory stays bounded,
//! and each thread keeps its own state, which a Mesa process needs because it ends with the thread
//! that started it.

use std::num::NonZero;
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::thread;
use std::time::Duration;

/// How many items each thread may be ahead of the oldest unfinished one.
const LOOK_AHEAD: usize = 256;
const PAUSE: Duration = Duration::from_micros(500);
/// The preprocessor, the reference and the built-in compiler recurse as deeply as the limits on
/// nesting allow. With this much, the front end needs no thread of its own for an ordinary shader.
pub const STACK_SIZE: usize = 48 << 20;

/// The number of threads that `--jobs` asks for.
pub fn threads(jobs: Option<NonZero<u16>>) -> usize {
    jobs.map_or_else(
        || thread::available_parallelism().map_or(1, NonZero::get),
        |jobs| jobs.get().into(),
    )
}

/// Gives each item to `work`, which may emit any number of results, and hands those to `consume` in
/// order. An error from `consume` stops all threads after their current item.
pub fn for_each_in_order<Item, State, Output: Send, Error>(
    jobs: usize,
    items: impl Iterator<Item = Item> + Send,
    new_state: impl Fn() -> State + Sync,
    work: impl Fn(&mut State, Item, &mut dyn FnMut(Output)) + Sync,
    mut consume: impl FnMut(Output) -> Result<(), Error>,
) -> Result<(), Error> {
    let (queue, in_order) = mpsc::sync_channel::<Receiver<Output>>(jobs * LOOK_AHEAD);
    let items = Mutex::new(items.fuse());
    thread::scope(|scope| {
        for queue in vec![queue; jobs] {
            let items = &items;
            let new_state = &new_state;
            let work = &work;
            let worker = move || {
                let mut state = new_state();
                // An item takes its place in the queue before the next one can be taken.
                let take = || {
                    let mut items = items.lock().ok()?;
                    let item = items.next()?;
                    let (results, receiver) = mpsc::channel();
                    queue.send(receiver).ok().map(|()| (item, results))
                };
                while let Some((item, results)) = take() {
                    work(&mut state, item, &mut |output| drop(results.send(output)));
                }
            };
            // If the system refuses a thread, the others do its share.
            drop(
                thread::Builder::new()
                    .stack_size(STACK_SIZE)
                    .spawn_scoped(scope, worker),
            );
        }
        for results in in_order {
            while let Some(output) = receive_at_leisure(&results) {
                consume(output)?;
            }
        }
        Ok(())
    })
}

/// To wake a thread that waits costs a worker as much as a small item does. So results are left to
/// pile up for a moment first.
fn receive_at_leisure<T>(results: &Receiver<T>) -> Option<T> {
    match results.try_recv() {
        Err(TryRecvError::Empty) => {
            thread::sleep(PAUSE);
            results.recv().ok()
        }
        outcome => outcome.ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_their_order_and_an_error_stops_endless_work() {
        let mut seen = Vec::new();
        let twice = |(): &mut (), item: u32, emit: &mut dyn FnMut(u32)| {
            emit(2 * item);
            emit(2 * item + 1);
        };
        let observation = for_each_in_order(
            3,
            0..,
            || (),
            twice,
            |output| {
                seen.push(output);
                if output == 4999 {
                    Err("enough")
                } else {
                    Ok(())
                }
            },
        );
        assert_eq!((observation, seen), (Err("enough"), (0..5000).collect()));
    }
}
