//! Runs one piece of work on several threads.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use crate::bail_data;
use crate::error::{Error, Result};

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
    /// Locks the value, for a change that nobody waits for.
    pub fn lock(&self) -> MutexGuard<'_, T> {
        lock(&self.value)
    }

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

/// The bytes of one task, which are written when those of all earlier tasks are.
pub struct Spool<'a> {
    /// What is not written yet.
    pub bytes: Vec<u8>,
    task: u64,
    turn: &'a Shared<Turn>,
    write: &'a dyn Fn(&[u8]) -> Result<()>,
}

impl Spool<'_> {
    /// If many bytes have gathered, waits for this task's turn and writes them. This bounds the
    /// memory of a task that has a long output.
    #[inline]
    pub fn flush_if_full(&mut self) -> Result<()> {
        const MANY: usize = 4 << 20;
        if self.bytes.len() > MANY { self.flush() } else { Ok(()) }
    }

    /// Waits for this task's turn, and writes what has gathered.
    pub fn flush(&mut self) -> Result<()> {
        if !self.await_turn() {
            // This only ends the task early. The error that counts is that of the task that failed.
            bail_data!("an earlier part of the output failed");
        }
        (self.write)(&self.bytes)?;
        self.bytes.clear();
        Ok(())
    }

    /// Says whether the turn came: it does not once a task has failed.
    pub fn await_turn(&self) -> bool {
        !self.turn.wait_until(|turn| turn.next == self.task || turn.failed).failed
    }
}

/// Runs a task that has the output to itself.
pub fn alone(
    work: impl FnOnce(&mut Spool) -> Result<()>,
    write: impl Fn(&[u8]) -> Result<()>,
) -> Result<()> {
    let mut spool = Spool { bytes: Vec::new(), task: 0, turn: &Shared::default(), write: &write };
    work(&mut spool).and_then(|()| spool.flush())
}

/// Takes tasks from `next`, turns each into bytes on any thread, and writes those in the order of
/// the tasks. Each thread makes a `worker` of its own, and calls `prepare` whenever it has no task,
/// so that what it does there holds up no other thread's turn.
pub fn in_order<Task, Worker: FnMut(Task, &mut Spool) -> Result<()>>(
    threads: usize,
    prepare: impl Fn() + Sync,
    next: impl FnMut() -> Result<Option<Task>> + Send,
    worker: impl Fn() -> Worker + Sync,
    write: impl Fn(&[u8]) -> Result<()> + Sync,
) -> Result<()> {
    let source = Mutex::new((next, 0));
    let turn = Shared::<Turn>::default();
    let run = || {
        let mut work = worker();
        let mut spool = Spool { bytes: Vec::new(), task: 0, turn: &turn, write: &write };
        loop {
            prepare();
            let task = {
                let (next, taken) = &mut *lock(&source);
                let Some(task) = next()? else { return Ok(()) };
                (spool.task, *taken) = (*taken, *taken + 1);
                task
            };
            spool.bytes.clear();
            let worked = work(task, &mut spool);
            if !spool.await_turn() {
                return Ok(());
            }
            worked?;
            write(&spool.bytes)?;
            turn.update(|turn| turn.next += 1);
        }
    };
    on_threads(threads, || run().inspect_err(|_: &Error| turn.update(|turn| turn.failed = true)))
}
