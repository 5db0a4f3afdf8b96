//! The process and its surroundings: resources, threads, Hadoop's task protocol, and how it ends.

pub mod alloc;
pub mod exit;
pub mod parallel;
pub mod task;

use crate::job::RunFlags;

/// With buffers and code, a local run then stays under 1 GiB.
const LOCAL_MEMORY: usize = 896 << 20;

/// A default container leaves about 200 MB beside the JVM's heap, for the JVM's own needs and ours.
const CONTAINER_MEMORY: usize = 96 << 20;

/// A thread with less would spend its time on flushes.
const MEMORY_PER_THREAD: usize = 24 << 20;

/// What a process may use.
#[derive(Clone, Copy, Debug)]
pub struct Resources {
    /// Threads that work at once.
    pub threads: usize,
    /// Bytes for keys and states, for all threads together.
    pub memory: usize,
}

impl Resources {
    /// What the flags ask for, or else what suits the place where we run.
    pub fn new(flags: &RunFlags) -> Self {
        // YARN sets this for every container, also for Pig's, which are not streaming tasks.
        let contained = task::is_task() || std::env::var_os("CONTAINER_ID").is_some();
        let memory =
            flags.memory.unwrap_or(if contained { CONTAINER_MEMORY } else { LOCAL_MEMORY });
        let threads = match flags.threads {
            Some(threads) => threads.into(),
            None if contained => 1,
            None => std::thread::available_parallelism()
                .map_or(1, usize::from)
                .min(memory / MEMORY_PER_THREAD)
                .max(1),
        };
        Self { threads, memory }
    }
}
