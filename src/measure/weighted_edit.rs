use crate::bound::Letters;
use crate::engine::ground::Straight;
use crate::engine::table::{self, Table};
use crate::engine::{Cell, Counting, Recurrence};
use crate::runtime::{Lanes, Width};
use crate::{
    Alignment, Error, LowerBound, Measure, Metric, Result, Runtime, Scanner, Sequences, Tile,
    Workspace, check,
};

const MOST_COST: f64 = 1e100;

/// [`Edit`](crate::Edit) with costs. It is a metric unless its table breaks the triangle
/// inequality. Time O(n m).
///
/// ```
/// use pathkin::{Runtime, Vocabulary, WeightedEdit, distance};
///
/// // The tokens that a vocabulary meets first are those of the table's rows.
/// let mut zones = Vocabulary::default();
/// zones.encode([["bread", "cakes"]]);
/// let measure = WeightedEdit::new(2.0, 1.0)?.with_table(&[0.0, 0.25, 0.25, 0.0])?;
///
/// let visits = zones.encode([vec!["door", "cakes", "till"], vec!["door", "bread"]]);
/// assert_eq!(distance((&visits, 0), (&visits, 1), &measure, &Runtime::new())?, 2.25);
/// # Ok::<(), pathkin::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct WeightedEdit {
    insert: f64,
    substitute: f64,
    /// The number of symbols that the table has costs for.
    side: usize,
    /// With one more row and column, which stand for all other symbols.
    table: Vec<f64>,
    /// The least and the greatest cost of replacing a token, which is never over two insertions.
    range: [f64; 2],
    is_metric: bool,
}

impl WeightedEdit {
    /// The most tokens that a table can have, since checking it takes their number cubed.
    pub const MOST_TOKENS: usize = 1024;

    /// Adding or dropping a token costs `insert`, and replacing one costs `substitute`.
    ///
    /// # Errors
    /// Unless both are from 0 to 1e100.
    pub fn new(insert: f64, substitute: f64) -> Result<Self> {
        check::within("insert", insert, 0.0..=MOST_COST)?;
        check::within("substitute", substitute, 0.0..=MOST_COST)?;
        Ok(Self {
            insert: insert.abs(),
            substitute: substitute.abs(),
            side: 0,
            table: vec![substitute.abs()],
            range: [substitute.min(2.0 * insert); 2],
            is_metric: true,
        })
    }

    /// Sets the costs of replacing among the first [symbols](Sequences::symbols), from a square
    /// table, row after row. A pair with any later symbol still costs `substitute`.
    ///
    /// # Errors
    /// Unless the table is square and symmetric, with a diagonal of 0 and costs from 0 to 1e100.
    pub fn with_table(self, costs: &[f64]) -> Result<Self> {
        let side = costs.len().isqrt();
        Error::check_count("costs in a square table", costs.len(), side * side)?;
        check::within(
            "the number of tokens in a table",
            side,
            0..=Self::MOST_TOKENS,
        )?;
        let mut measure = Self::new(self.insert, self.substitute)?;
        measure.table = vec![self.substitute; (side + 1).pow(2)];
        for (at, &cost) in costs.iter().enumerate() {
            let (a, b) = (at / side, at % side);
            check::within("each cost of substitute", cost, 0.0..=MOST_COST)?;
            let both_ways = [cost, costs[b * side + a]];
            if a == b && cost != 0.0 {
                return Err(Error::option("the cost of a token for itself", "0", cost));
            } else if a > b && both_ways[0] != both_ways[1] {
                return Err(Error::option(
                    "a pair's cost",
                    "the same both ways",
                    both_ways,
                ));
            } else if a != b {
                let ([least, most], paid) = (measure.range, cost.min(2.0 * self.insert));
                measure.range = [least.min(paid), most.max(paid)];
            }
            measure.table[a * (side + 1) + b] = cost.abs();
        }
        let rows = || costs.chunks_exact(side.max(1));
        let has_shortcut = |from_a: &[f64]| {
            rows().zip(from_a).any(|(from_b, to_b)| {
                let ways = from_a.iter().zip(from_b);
                ways.fold(false, |any, (direct, on)| {
                    any | (direct * (1.0 - 1e-14) > to_b + on)
                })
            })
        };
        Ok(Self {
            side,
            is_metric: !rows().any(has_shortcut),
            ..measure
        })
    }

    fn table(&self) -> Box<dyn Table<Sequences> + '_> {
        table::on::<Straight, _>(self)
    }

    /// The cost of replacing each of the symbols `a` with that of `b`, if they differ.
    #[inline(always)]
    fn replacing<W: Width>(&self, a: Lanes<W>, b: Lanes<W>) -> Lanes<W> {
        if self.side == 0 {
            return a.constant(self.substitute);
        }
        assert!(!W::IS_SINGLE, "symbols need double precision");
        let other = a.constant(self.side as f64);
        // Past 2^52, a whole number's low bits are the number, which saves converting each lane.
        let places = a.min(other) * (self.side + 1) as f64 + (b.min(other) + 2.0_f64.powi(52));
        let (mut costs, last) = (places, self.table.len() - 1);
        for lane in 0..Lanes::<W>::WIDTH {
            let place: f64 = places.0[lane].into();
            costs.0[lane] = W::nearest(self.table[(place.to_bits() as u32 as usize).min(last)]);
        }
        costs
    }
}

impl Recurrence for &WeightedEdit {
    /// Symbols are points on a line, so their distances from 0 tell a cell which they are.
    #[inline(always)]
    fn gap(&self) -> Option<&[f64]> {
        Some(&[0.0])
    }

    #[inline(always)]
    fn border<W: Width>(self, previous: Lanes<W>, _: Lanes<W>) -> Lanes<W> {
        previous + self.insert
    }

    #[inline(always)]
    fn cell<W: Width>(self, cell: Cell<W>) -> Lanes<W> {
        let replaced = cell.diag + self.replacing(cell.skip_a, cell.skip_b);
        let paired = cell
            .cost
            .if_at_most(cell.cost.constant(0.0), cell.diag, replaced);
        paired
            .min(cell.left + self.insert)
            .min(cell.up + self.insert)
    }
}

/// The cheapest that each kind of edit can be.
#[derive(Clone, Copy)]
struct Cheapest {
    insert: f64,
    substitute: f64,
}

impl Counting for Cheapest {
    #[inline(always)]
    fn at_best<W: Width>(self, matches: Lanes<W>, n: Lanes<W>, m: Lanes<W>) -> Lanes<W> {
        let least = (n - m).abs() * self.insert + (n.min(m) - matches) * self.substitute;
        // The table adds its costs one at a time, and so rounds differently.
        least * (1.0 - 1e-9)
    }
}

impl Measure<Sequences> for WeightedEdit {
    fn as_metric(&self) -> Option<&dyn Metric<Sequences>> {
        self.is_metric.then_some(self)
    }

    fn lower_bound(&self, _: &Sequences) -> Option<Box<dyn LowerBound<Sequences>>> {
        let (insert, substitute) = (self.insert, self.range[0]);
        Some(Box::new(Letters(Cheapest { insert, substitute })))
    }

    fn align(&self, pair: Tile<'_, Sequences>, workspace: &mut Workspace<'_>) -> Option<Alignment> {
        Some(self.table().align(pair, workspace))
    }

    fn scanner<'a>(
        &'a self,
        _: (&Sequences, usize),
        _: &'a Sequences,
        _: &Runtime,
    ) -> Option<Scanner<'a, Sequences>> {
        let table = self.table();
        Some(Scanner { table, sieve: None })
    }

    /// A token that the table lacks can be a shortcut between two that it has. The triangle
    /// inequality then rules nothing out, which keeps a search exact.
    fn noise(&self, items: &Sequences) -> f64 {
        let has_shortcut =
            items.alphabet_len() > self.side && self.range[1] > 2.0 * self.substitute;
        if self.is_metric && has_shortcut {
            f64::INFINITY
        } else {
            0.0
        }
    }

    fn fill(&self, tile: Tile<'_, Sequences>, out: &mut [f64], workspace: &mut Workspace<'_>) {
        self.table().fill(tile, out, workspace);
    }
}

impl super::ReadsWindow for WeightedEdit {}

impl Metric<Sequences> for WeightedEdit {
    fn name(&self) -> String {
        let rows = self.table.chunks_exact(self.side + 1).take(self.side);
        let mut numbers = vec![self.insert, self.substitute];
        numbers.extend(rows.flat_map(|row| &row[..self.side]));
        super::name_with("edit", &numbers)
    }
}
