//! Finding the fixes that a mover cannot have reached.

use super::blocks;
use super::calendar::DAY;
use super::fixes::Fixes;
use super::survey::Survey;
use crate::{Result, Runtime};

/// The most wild fixes in a row that count as one spike.
const BURST: usize = 8;

/// Which of the steps that are too fast cost fixes.
#[derive(Clone, Copy, PartialEq)]
enum Dropping {
    Detours,
    DetoursAndEnds,
    All,
}

#[derive(Clone, Copy)]
pub(crate) struct SpeedLimit<'a> {
    pub fixes: Fixes<'a>,
    pub speed: f64,
    /// A ride may be faster than `speed` for many fixes, but not faster than this.
    pub ceiling: f64,
    /// No step counts as quicker than this, since clocks are often coarser than receivers.
    pub tick: f64,
    /// A mover that is somewhere for longer than this was really there.
    pub longest_glitch: f64,
}

impl<'a> SpeedLimit<'a> {
    /// The limit that a log's own speeds suggest.
    pub fn guessed(fixes: Fixes<'a>, survey: &Survey) -> Self {
        Self {
            fixes,
            speed: survey.speed_limit,
            ceiling: survey.ceiling,
            tick: survey.tick,
            longest_glitch: survey.second.map_or(f64::INFINITY, |second| DAY * second),
        }
    }

    /// Drops short detours and wild ends. A track that moves on from where it jumped to is believed.
    pub fn without_spikes(&self, run: Vec<usize>, runtime: &Runtime) -> Result<Vec<usize>> {
        Ok(self
            .follow(&run, Dropping::DetoursAndEnds, runtime)?
            .unwrap_or(run))
    }

    /// Drops short detours alone.
    pub(super) fn without_detours(&self, run: Vec<usize>, runtime: &Runtime) -> Result<Vec<usize>> {
        Ok(self
            .follow(&run, Dropping::Detours, runtime)?
            .unwrap_or(run))
    }

    /// Drops fixes until no step is too fast.
    pub fn enforce(&self, run: Vec<usize>, runtime: &Runtime) -> Result<Vec<usize>> {
        let Some(kept) = self.follow(&run, Dropping::All, runtime)? else {
            return Ok(run);
        };
        // A receiver can begin with many stale fixes, from which the true ones are out of reach.
        let mut position = 0;
        let lost = kept.iter().chain([&usize::MAX]).map(|&kept| {
            let len = run[position..]
                .iter()
                .take_while(|&&fix| fix < kept)
                .count();
            position += len + 1;
            (len, position - len - 1)
        });
        let rest = &run[lost.max().map_or(0, |(_, start)| start)..];
        let later = self.follow(rest, Dropping::All, runtime)?;
        let later = later.as_deref().unwrap_or(rest);
        Ok(if later.len() > kept.len() {
            later.to_vec()
        } else {
            kept
        })
    }

    /// The fixes that can be reached one from another, trusting the earlier ones, or `None` if no
    /// step is too fast.
    fn follow(
        &self,
        run: &[usize],
        dropping: Dropping,
        runtime: &Runtime,
    ) -> Result<Option<Vec<usize>>> {
        let fast = blocks::filter(1..run.len(), |to| !self.allows(run[to - 1], run[to]));
        if fast.is_empty() {
            return Ok(None);
        }
        let mut kept = Vec::with_capacity(run.len());
        let (mut rest, mut fast) = (run, fast.into_iter().peekable());
        while let [fix, later @ ..] = rest {
            if kept.last().is_none_or(|&last| self.allows(last, *fix)) {
                let position = run.len() - rest.len();
                while fast.next_if(|&to| to <= position).is_some() {}
                let sound = fast.peek().map_or(rest.len(), |to| to - position);
                kept.extend_from_slice(&rest[..sound]);
                rest = &rest[sound..];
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
            let drops_ends = dropping != Dropping::Detours;
            if drops_ends && kept.len() < agreeing {
                kept.clear();
            } else if dropping == Dropping::All || (drops_ends && wild_end) {
                rest = later;
            } else {
                kept.push(*fix);
                rest = later;
            }
        }
        Ok(Some(kept))
    }

    #[inline(always)]
    pub(super) fn allows(&self, from: usize, to: usize) -> bool {
        let elapsed = self.fixes.elapsed(from, to).max(self.tick);
        // With no limit and no time, the length is NaN, and no step is beyond that.
        !self.fixes.are_beyond(from, to, self.speed * elapsed)
    }

    pub(super) fn speed_of(&self, from: usize, to: usize) -> f64 {
        self.fixes.distance(from, to) / self.fixes.elapsed(from, to).max(self.tick)
    }

    /// How many fixes to drop behind and ahead of the step from `kept` to `rest`: the fewest that
    /// leave a possible step of at most half their length.
    fn detour(&self, kept: &[usize], rest: &[usize]) -> Option<(usize, usize)> {
        let last = kept.len() - 1;
        let jump = self.fixes.distance(kept[last], rest[0]);
        let bridge = |behind: usize, ahead: usize| {
            let (first, to) = (last.checked_sub(behind)?, *rest.get(ahead)?);
            let bridge = self.fixes.distance(kept[first], to);
            let length = |run| self.fixes.length(run);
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
