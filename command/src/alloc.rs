//! An allocator that puts large blocks on huge pages, and gives them back at once when freed.
//!
//! Tables are read at random, so on small pages most look-ups also miss the TLB, and filling them
//! takes a fault every 4 KiB. `docs/performance.md` has the measured gain.

#![allow(unsafe_code)]

/// The allocator of all our programs.
#[cfg(target_os = "linux")]
pub use linux::HugePages as Allocator;
#[cfg(not(target_os = "linux"))]
pub use std::alloc::System as Allocator;

#[cfg(target_os = "linux")]
mod linux {
    use std::alloc::{GlobalAlloc, Layout, System};
    use std::ptr::null_mut;

    use rustix::mm::{self, Advice, MapFlags, MremapFlags, ProtFlags};

    const HUGE_PAGE: usize = 2 << 20;

    /// Maps blocks of a huge page or more directly, and leaves the others to the system.
    pub struct HugePages;

    /// The length of the mapping for a block, if it gets one. Any mapping is aligned to 4 KiB.
    #[inline]
    fn mapped_len(size: usize, align: usize) -> Option<usize> {
        (size >= HUGE_PAGE && align <= 4096).then(|| size.next_multiple_of(HUGE_PAGE))
    }

    fn map(len: usize) -> *mut u8 {
        // SAFETY: a new anonymous mapping aliases nothing, and the advice changes no contents.
        unsafe {
            let protection = ProtFlags::READ | ProtFlags::WRITE;
            let Ok(block) = mm::mmap_anonymous(null_mut(), len, protection, MapFlags::PRIVATE)
            else {
                return null_mut();
            };
            let _ = mm::madvise(block, len, Advice::LinuxHugepage);
            block.cast()
        }
    }

    // SAFETY: `mapped_len` depends on the layout alone, which callers pass back unchanged, so each
    // block is resized and freed by whoever made it, with the length that it was made with.
    unsafe impl GlobalAlloc for HugePages {
        #[inline]
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
            mapped_len(layout.size(), layout.align())
                .map_or_else(|| unsafe { System.alloc(layout) }, map)
        }

        #[inline]
        unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
            mapped_len(layout.size(), layout.align())
                .map_or_else(|| unsafe { System.alloc_zeroed(layout) }, map)
        }

        #[inline]
        unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
            match mapped_len(layout.size(), layout.align()) {
                Some(len) => _ = unsafe { mm::munmap(block.cast(), len) },
                None => unsafe { System.dealloc(block, layout) },
            }
        }

        unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
            unsafe {
                match (mapped_len(layout.size(), layout.align()), mapped_len(size, layout.align()))
                {
                    (None, None) => System.realloc(block, layout, size),
                    (Some(old), Some(new)) => {
                        mm::mremap(block.cast(), old, new, MremapFlags::MAYMOVE)
                            .map_or(null_mut(), |moved| moved.cast())
                    }
                    _ => {
                        let moved =
                            self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                        if !moved.is_null() {
                            moved.copy_from_nonoverlapping(block, layout.size().min(size));
                            self.dealloc(block, layout);
                        }
                        moved
                    }
                }
            }
        }
    }
}
