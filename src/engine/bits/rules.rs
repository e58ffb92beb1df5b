//! How one word of a column follows from the column before.

use std::ops::{Add, BitAnd, BitOr, BitXor, Not};

use crate::runtime::{Lanes, Width};

/// One word, or one in each lane. Sums wrap around.
pub(crate) trait Bits:
    Copy
    + Add<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Not<Output = Self>
{
}

impl<V> Bits for V where
    V: Copy
        + Add<Output = V>
        + BitAnd<Output = V>
        + BitOr<Output = V>
        + BitXor<Output = V>
        + Not<Output = V>
{
}

/// Where cells are one more, or one less, than those before them.
#[derive(Clone, Copy, Default)]
pub(crate) struct Steps<V> {
    pub rises: V,
    pub falls: V,
}

impl<V> Steps<V> {
    #[inline(always)]
    pub fn map<W>(self, change: impl Fn(V) -> W) -> Steps<W> {
        Steps {
            rises: change(self.rises),
            falls: change(self.falls),
        }
    }
}

impl<V: Bits> Steps<V> {
    /// Steps that fall wherever they do not rise.
    #[inline(always)]
    pub fn either(rises: V) -> Self {
        let falls = !rises;
        Self { rises, falls }
    }
}

/// Which edits are allowed. Each costs 1.
pub(crate) trait Rule {
    /// About how long one word takes, in cycles.
    const COST: usize;

    /// The steps down the next column, and the steps from this column into it. `equal` marks the
    /// tokens that match the next column's, and bit 0 of `above` is the step in the row above.
    fn advance<V: Bits>(column: Steps<V>, equal: V, above: Steps<V>) -> [Steps<V>; 2];
}

/// Adding, dropping or replacing a token.
pub(crate) struct Levenshtein;

impl Rule for Levenshtein {
    const COST: usize = 9;

    #[inline(always)]
    fn advance<V: Bits>(column: Steps<V>, equal: V, above: Steps<V>) -> [Steps<V>; 2] {
        let Steps { rises, falls } = column;
        let equal = equal | above.falls;
        let same_as_diag = (((equal & rises) + rises) ^ rises) | equal | falls;
        let across = Steps {
            rises: falls | !(same_as_diag | rises),
            falls: same_as_diag & rises,
        };
        let rises_above = (across.rises + across.rises) | above.rises;
        let falls_above = (across.falls + across.falls) | above.falls;
        let next = Steps {
            rises: falls_above | !(same_as_diag | rises_above),
            falls: rises_above & same_as_diag,
        };
        [next, across]
    }
}

/// Adding or dropping a token, which leaves a longest common subsequence. Every step rises or
/// falls, and the falls across are the carries of one sum.
pub(crate) struct Indels;

impl Indels {
    /// The length of the common subsequence that this many edits leave.
    #[inline(always)]
    pub fn common<W: Width>(edits: Lanes<W>, n: Lanes<W>, m: Lanes<W>) -> Lanes<W> {
        (n + m - edits) * 0.5
    }
}

impl Rule for Indels {
    const COST: usize = 5;

    #[inline(always)]
    fn advance<V: Bits>(column: Steps<V>, equal: V, above: Steps<V>) -> [Steps<V>; 2] {
        let gains = column.rises & equal;
        let sum = column.rises + gains + above.falls;
        let rises = sum | (column.rises & !equal);
        let carries = gains | (column.rises & !sum);
        [Steps::either(rises), Steps::either(!carries)]
    }
}
