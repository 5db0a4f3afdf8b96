//! Hides cache misses behind work.
//!
//! A loop is cut into stages, of which each starts to load what the next one reads. In every step,
//! each stage works on one group of items, and is one group behind the stage before it:
//!
//! ```text
//! step:           0      1      2      3
//! first stage:    0..8   8..16  16..20
//! second stage:          0..8   8..16  16..20
//! ```
//!
//! The loads of a group are best started in a loop that does nothing else. A lone one holds up the
//! work until its page is found, and those of a whole batch leave no work to do while they wait.

use std::ops::Range;

/// For each step through `len` items, the items of each stage.
#[inline(always)]
pub fn steps<const STAGES: usize>(
    len: usize,
    group: usize,
) -> impl Iterator<Item = [Range<usize>; STAGES]> {
    (0..len.div_ceil(group) + STAGES - 1).map(
        #[inline(always)]
        move |step| {
            std::array::from_fn(|stage| {
                let start = |step: usize| len.min(step.saturating_sub(stage) * group);
                start(step)..start(step + 1)
            })
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_stage_is_one_group_behind() {
        let expected = [[0..8, 0..0], [8..16, 0..8], [16..20, 8..16], [20..20, 16..20]];
        assert_eq!(Vec::from_iter(steps(20, 8)), expected);
    }
}
