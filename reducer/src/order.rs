//! Checks that keys ascend. If they do not, one key could come twice, and get two rows.

use pathroll_common::bail_data;
use pathroll_common::error::Result;
use pathroll_common::escape::quote_key;

/// Hadoop sorts by key. `sort` takes the whole line, tab and all, which orders another
/// program's keys otherwise if they have bytes below a tab. Either order will do, but not a mix of the two.
#[derive(Clone, Copy, Debug, Default)]
pub struct Order {
    not_by_key: bool,
    not_by_line: bool,
}

impl Order {
    /// Takes note that `key` follows `previous`, from which it differs.
    #[inline]
    pub fn check(&mut self, previous: &[u8], key: &[u8], ascends: bool) -> Result<()> {
        let (shorter, longer) = if ascends { (previous, key) } else { (key, previous) };
        let orders_differ = longer.get(shorter.len()).is_some_and(|&next| next < b'\t')
            && longer.starts_with(shorter);
        self.not_by_key |= !ascends;
        self.not_by_line |= ascends == orders_differ;
        if self.not_by_key && self.not_by_line {
            bail_data!(
                "the key {} comes after {}; sort the lines with LC_ALL=C sort, or give --grouped if equal keys are together",
                quote_key(key),
                quote_key(previous)
            );
        }
        Ok(())
    }
}
