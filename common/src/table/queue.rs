//! Makes things on any thread, a little ahead of the need, and hands them out in order.

use std::collections::BTreeMap;

use crate::parallel::Shared;

pub struct Queue<'a, T> {
    make: &'a (dyn Fn(usize) -> T + Sync),
    len: usize,
    /// The most that are being made or waiting at once.
    ahead: usize,
    progress: Shared<Progress<T>>,
}

struct Progress<T> {
    begun: usize,
    taken: usize,
    made: BTreeMap<usize, T>,
}

impl<T> Default for Progress<T> {
    fn default() -> Self {
        Self { begun: 0, taken: 0, made: BTreeMap::new() }
    }
}

impl<'a, T> Queue<'a, T> {
    /// A queue of what `make` gives for each of `0..len`.
    pub fn new(len: usize, ahead: usize, make: &'a (dyn Fn(usize) -> T + Sync)) -> Self {
        Self { make, len, ahead, progress: Shared::default() }
    }

    /// Makes one more, unless enough are under way.
    pub fn prepare(&self) {
        self.make_below(|progress| progress.taken + self.ahead);
    }

    fn make_below(&self, end: impl FnOnce(&Progress<T>) -> usize) {
        let mut progress = self.progress.lock();
        let index = progress.begun;
        if index < self.len.min(end(&progress)) {
            progress.begun += 1;
            drop(progress);
            let made = (self.make)(index);
            self.progress.update(|progress| progress.made.insert(index, made));
        }
    }

    /// The next one, which is made or waited for if need be. One thread at a time may call this.
    pub fn take(&self) -> Option<T> {
        self.make_below(|progress| progress.taken + 1);
        let mut progress =
            self.progress.wait_until(|it| it.taken == self.len || it.made.contains_key(&it.taken));
        let (_, next) = progress.made.pop_first()?;
        progress.taken += 1;
        Some(next)
    }
}
