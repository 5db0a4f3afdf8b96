//! Runs one piece of work on several threads.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

/// Locks a mutex. A panic ends the process, so poison never has to be handled.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A value that threads can wait on.
#[derive(Debug, Default)]
pub struct Shared<T> {
    value: Mutex<T>,
    changed: Condvar,
}

impl<T> Shared<T> {
    /// Changes the value and wakes those who wait.
    pub fn update<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        let result = change(&mut lock(&self.value));
        self.changed.notify_all();
        result
    }

    /// Locks the value once it is `ready`. Most waits are shorter than it takes to sleep and wake.
    pub fn wait_until(&self, ready: impl Fn(&T) -> bool) -> MutexGuard<'_, T> {
        let started = Instant::now();
        loop {
            let value = lock(&self.value);
            if ready(&value) || started.elapsed() > Duration::from_micros(200) {
                return self
                    .changed
                    .wait_while(value, |value| !ready(value))
                    .unwrap_or_else(PoisonError::into_inner);
            }
            drop(value);
            thread::yield_now();
        }
    }
}

/// Runs `work` on `threads` threads, this one included, and returns the first error.
pub fn on_threads(threads: usize, work: impl Fn() -> Result<()> + Sync) -> Result<()> {
    thread::scope(|scope| {
        // Where the system refuses a thread, the others do its share.
        let others: Vec<_> = (1..threads)
            .filter_map(|_| thread::Builder::new().spawn_scoped(scope, &work).ok())
            .collect();
        let own = work();
        others.into_iter().fold(own, |first, other| {
            first.and(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    })
}

#[derive(Default)]
struct Turn {
    next: u64,
    failed: bool,
}

/// Takes tasks from `next`, turns each into bytes on any thread, and writes those in the order of
/// the tasks. Each thread makes a `worker` of its own.
pub fn in_order<Task, Worker: FnMut(Task, &mut Vec<u8>) -> Result<()>>(
    threads: usize,
    next: impl FnMut() -> Result<Option<Task>> + Send,
    worker: impl Fn() -> Worker + Sync,
    write: impl Fn(&[u8]) -> Result<()> + Sync,
) -> Result<()> {
    let source = Mutex::new((next, 0));
    let turn = Shared::<Turn>::default();
    let run = || {
        let (mut work, mut bytes) = (worker(), Vec::new());
        loop {
            let (task, number) = {
                let (next, taken) = &mut *lock(&source);
                let Some(task) = next()? else { return Ok(()) };
                *taken += 1;
                (task, *taken - 1)
            };
            bytes.clear();
            let worked = work(task, &mut bytes);
            if turn.wait_until(|turn| turn.next == number || turn.failed).failed {
                return Ok(());
            }
            worked?;
            write(&bytes)?;
            turn.update(|turn| turn.next += 1);
        }
    };
    on_threads(threads, || {
        run().inspect_err(|_: &anyhow::Error| turn.update(|turn| turn.failed = true))
    })
}
