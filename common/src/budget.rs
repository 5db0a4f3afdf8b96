//! How `--memory` is shared out. Every limit of the engine is set here, and every holder of memory
//! counts its blocks with [`block_size`] and [`list_size`].
//!
//! | While | The memory holds |
//! |---|---|
//! | records are read | the partitions, in up to 5/8 of it; the records on their way there; and the threads' tables, in the rest |
//! | rows are merged | what is left of those; the partitions being built; the readers of spills; and a round for each thread |
//!
//! A table's count includes what it will need when it is rolled up and sorted.

/// Offsets within a table have 31 bits; this leaves room for the batch that crosses the limit.
const MAX_TABLE: usize = 3 << 29;

const HUGE_PAGE: usize = 2 << 20;

/// The memory that a small block of so many bytes takes, with the allocator's own.
#[inline(always)]
pub fn block_size(bytes: usize) -> usize {
    if bytes == 0 { 0 } else { (bytes + 8).next_multiple_of(16).max(32) }
}

/// The memory that a list takes which has doubled its way to so many bytes. A large one takes whole
/// huge pages. A small one has left its earlier blocks behind.
pub fn list_size(bytes: usize) -> usize {
    if bytes > HUGE_PAGE / 2 { bytes.next_multiple_of(HUGE_PAGE) } else { bytes + bytes / 2 }
}

/// What is left for the tables while the output holds rows back until it has the last one.
pub fn beside_held_rows(memory: usize) -> usize {
    memory - memory / 6
}

/// What is left for the tables beside look-ups and trees of so many bytes.
pub fn beside_side_files(memory: usize, side_files: usize) -> usize {
    memory - side_files.min(memory / 2)
}

/// So much memory for so many threads.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// In bytes.
    pub memory: usize,
    /// The threads that work at once.
    pub threads: usize,
}

impl Budget {
    /// For one thread's table, while the partitions hold so many bytes.
    pub fn table(self, partitions: usize) -> usize {
        let rest = self.memory - partitions.min(self.partitions() + self.staging());
        MAX_TABLE.min(rest / self.threads)
    }

    /// For what a table may gain before it is next checked.
    pub fn step(self) -> usize {
        (self.table(0) / 8).max(2 << 20)
    }

    /// For the partitions' tables and backlogs.
    pub fn partitions(self) -> usize {
        self.memory / 8 * 5
    }

    /// Once the partitions hold more than this, they put their records off to disk.
    pub fn backlogs(self) -> usize {
        self.memory / 2
    }

    /// For the lists of what each partition has in the backlogs. Past this, nothing is put off.
    pub fn backlog_lists(self) -> usize {
        self.memory / 16
    }

    /// The most partitions.
    pub fn partition_count(self) -> usize {
        (self.memory >> 20).clamp(8, 256)
    }

    /// For the records that all threads gather before they hand them to the partitions.
    pub fn staging(self) -> usize {
        (self.memory / 64).min(self.threads * (2 << 20))
    }

    /// For those of one thread and one of so many partitions.
    pub fn chunk(self, partitions: usize) -> usize {
        self.staging() / self.threads / partitions
    }

    /// For the records that one of so many partitions gathers before it combines them.
    pub fn gathered(self, partitions: usize) -> usize {
        self.memory / 8 / partitions
    }

    /// The records that one of so many partitions combines to find out whether that pays.
    pub fn trial(self, partitions: usize) -> usize {
        self.memory / 32 / partitions
    }

    /// For the partitions that are being built or merged.
    pub fn builds(self) -> usize {
        self.memory / 4
    }

    /// For one inflated page of a columnar file, of which each thread reads so many columns. This is
    /// on top of the rest, and pages of the usual size are always allowed.
    pub fn page(self, columns: usize) -> usize {
        (self.memory / 2 / self.threads / columns.max(1)).max(16 << 20)
    }

    /// For the readers of spills.
    pub fn readers(self) -> usize {
        (self.memory / 8).max(4 << 20)
    }

    /// For the rows that one thread merges at once. This many stay in a core's own cache.
    pub fn round(self) -> usize {
        (self.memory / 16 / self.threads).min(512 << 10)
    }

    /// For the values of one node or the rows of one group, beyond which they go to disk. Merging
    /// and printing them takes several times as much.
    pub fn list(self) -> usize {
        (self.memory / 32 / self.threads).max((self.memory / 4).min(64 << 10))
    }
}
