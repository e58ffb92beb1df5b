//! Finding the fixes that a tag cannot have reached.

use super::floor::Floor;
use crate::{Result, Runtime};

/// The most wild fixes in a row that count as one error.
const BURST: usize = 8;

pub(super) struct SpeedLimit<'a> {
    pub floor: &'a Floor<'a>,
    pub times: &'a [f64],
    pub speed: f64,
    /// No step counts as quicker than this, since clocks are often coarser than tags.
    pub tick: f64,
    /// Whether to drop every step that is too fast. Otherwise only detours go, and a track that
    /// moves on from where it jumped to is believed.
    pub strict: bool,
}

impl SpeedLimit<'_> {
    /// Those of one path's fixes that are sound.
    pub fn sound(&self, fixes: &[usize], runtime: &Runtime) -> Result<Vec<usize>> {
        let kept = self.follow(fixes, runtime)?;
        if !self.strict || kept.len() == fixes.len() {
            return Ok(kept);
        }
        // A receiver can begin with many stale fixes, from which the true ones are out of reach.
        let is_kept = |fix: &usize| kept.binary_search(fix).is_ok();
        let lost = fixes
            .chunk_by(|a, b| is_kept(a) == is_kept(b))
            .filter(|run| !is_kept(&run[0]))
            .max_by_key(|run| run.len());
        let start = lost.map_or(0, |run| fixes.partition_point(|&fix| fix < run[0]));
        let later = self.follow(&fixes[start..], runtime)?;
        Ok(if later.len() > kept.len() {
            later
        } else {
            kept
        })
    }

    /// The fixes that can be reached one from another, trusting the earlier ones.
    fn follow(&self, fixes: &[usize], runtime: &Runtime) -> Result<Vec<usize>> {
        let mut kept = Vec::with_capacity(fixes.len());
        let mut rest = fixes;
        while let [fix, later @ ..] = rest {
            if kept.last().is_none_or(|&last| self.allows(last, *fix)) {
                kept.push(*fix);
                rest = later;
                continue;
            }
            runtime.check()?;
            if let Some((behind, ahead)) = self.detour(&kept, rest) {
                kept.truncate(kept.len() - behind);
                rest = &rest[ahead..];
                continue;
            }
            // At either end of a path there is no way back, so the shorter side is the wild one.
            let steps = rest.windows(2).take(BURST);
            let agreeing = 1 + steps
                .take_while(|step| self.allows(step[0], step[1]))
                .count();
            let wild_end = agreeing == rest.len() && agreeing <= BURST;
            if kept.len() < agreeing {
                kept.clear();
            } else if self.strict || wild_end {
                rest = later;
            } else {
                kept.push(*fix);
                rest = later;
            }
        }
        Ok(kept)
    }

    #[inline]
    fn allows(&self, from: usize, to: usize) -> bool {
        let elapsed = (self.times[to] - self.times[from]).max(self.tick);
        elapsed == 0.0 || self.floor.distance(from, to) <= self.speed * elapsed
    }

    /// How many fixes to drop behind and ahead of the step from `kept` to `rest`: the fewest that
    /// leave a possible step of at most half their length.
    fn detour(&self, kept: &[usize], rest: &[usize]) -> Option<(usize, usize)> {
        let length = |fixes: &[usize]| -> f64 {
            fixes
                .windows(2)
                .map(|step| self.floor.distance(step[0], step[1]))
                .sum()
        };
        let last = kept.len() - 1;
        let jump = self.floor.distance(kept[last], rest[0]);
        let bridge = |behind: usize, ahead: usize| {
            let (first, to) = (last.checked_sub(behind)?, *rest.get(ahead)?);
            let bridge = self.floor.distance(kept[first], to);
            let around = || length(&kept[first..]) + jump + length(&rest[..=ahead]);
            (self.allows(kept[first], to) && 2.0 * bridge <= around())
                .then_some((bridge, (behind, ahead)))
        };
        (1..=BURST).find_map(|dropped| {
            let bridges = (0..=dropped).filter_map(|behind| bridge(behind, dropped - behind));
            Some(bridges.min_by(|a, b| a.0.total_cmp(&b.0))?.1)
        })
    }
}
