//! Trips and stops against a naive twin, on tracks that span several threads' blocks.

use std::ops::Range;

use pathkin::trajectory::EARTH_RADIUS;
use pathkin::trips::{Period, Rule, TripOptions, Trips, clean, trips};
use pathkin::{Collection, Runtime, Space, Trajectories};
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::seeded;

const TICK: f64 = 10.0;

#[derive(Debug)]
struct Track {
    space: Space,
    points: Vec<Vec<f64>>,
    times: Vec<f64>,
}

impl Track {
    /// Stands and travels by turns, with silences of two lengths. On the globe it starts at a pole
    /// or at the antimeridian.
    fn random(seed: u64, len: usize, kind: usize) -> Self {
        let mut random = Pcg64::seed_from_u64(seed);
        let mut place = vec![0.0; [1, 2, 5, 2, 2][kind]];
        let (mut points, mut times) = (Vec::new(), Vec::new());
        let (mut time, mut stride) = (0.0, 0.0);
        let restlessness = [0.05, 0.05, 0.0001][random.random_range(0..3)];
        for fix in 0..len {
            if random.random_bool(restlessness) {
                stride = [0.0, 10.0, 200.0][random.random_range(0..3)];
            }
            let mut step = |value: &mut f64| {
                *value += stride * random.random_range(-0.5..1.0);
                *value + random.random_range(-10.0..10.0)
            };
            let point: Vec<f64> = place.iter_mut().map(&mut step).collect();
            let degrees = |metres: f64| (metres / EARTH_RADIUS).to_degrees();
            points.push(match (kind, &point[..]) {
                (3, &[x, y]) => vec![(degrees(x) + 359.999) % 360.0 - 180.0, degrees(y)],
                (4, &[x, y]) => vec![y.atan2(x).to_degrees(), 90.0 - degrees(x.hypot(y))],
                _ => point,
            });
            let is_silent = fix % 7 == 3 && random.random_bool(restlessness);
            time += if is_silent {
                [200.0, 2000.0][fix % 2]
            } else {
                TICK
            };
            times.push(time);
        }
        let space = if kind < 3 {
            Space::Planar
        } else {
            Space::Geographic
        };
        Self {
            space,
            points,
            times,
        }
    }

    fn log(&self) -> Trajectories {
        let mut log = Trajectories::builder(self.points[0].len(), self.space).unwrap();
        log.push(&self.points.concat(), Some(&self.times)).unwrap();
        log.build()
    }

    fn distance(&self, from: usize, to: usize) -> f64 {
        let (a, b) = (&self.points[from], &self.points[to]);
        if self.space == Space::Planar {
            return a
                .iter()
                .zip(b)
                .map(|(a, b)| (a - b).powi(2))
                .sum::<f64>()
                .sqrt();
        }
        let half = |axis: usize| ((a[axis] - b[axis]).to_radians() / 2.0).sin().powi(2);
        let across = a[1].to_radians().cos() * b[1].to_radians().cos();
        2.0 * EARTH_RADIUS * (half(1) + across * half(0)).sqrt().asin()
    }

    /// The times of each trip's fixes, and when each stop starts and ends, by the sliding method.
    fn split_naively(&self, limits: [f64; 4]) -> (Vec<Vec<f64>>, Vec<(f64, f64)>) {
        let ([max_gap, min_stop, radius, min_length], times) = (limits, &self.times);
        let (mut legs, mut stops) = (Vec::new(), Vec::new());
        let (mut start, mut anchor) = (0, 0);
        for next in 1..=times.len() {
            let wait = times.get(next).map(|time| time - times[next - 1]);
            let is_gap = wait.is_some_and(|wait| wait > max_gap);
            if wait.is_some() && !is_gap && self.distance(anchor, next) <= radius {
                continue;
            }
            let is_silent = !is_gap && wait > Some(TICK);
            let end = if is_silent { next } else { next - 1 };
            if times[end] - times[anchor] >= min_stop {
                legs.push(start..anchor + 1);
                stops.extend((!is_gap).then_some((times[anchor], times[end])));
                start = end;
            }
            if is_gap || wait.is_none() {
                legs.push(start..next);
                start = next;
            }
            anchor = next;
        }
        let goes_somewhere = |leg: &Range<usize>| {
            let length: f64 = leg
                .clone()
                .skip(1)
                .map(|to| self.distance(to - 1, to))
                .sum();
            let reach = leg
                .clone()
                .map(|to| self.distance(leg.start, to))
                .fold(0.0, f64::max);
            length >= min_length && reach >= min_length.min(3.0 * radius)
        };
        let trips = legs.into_iter().filter(goes_somewhere);
        (trips.map(|trip| times[trip].to_vec()).collect(), stops)
    }
}

fn tracks() -> impl Strategy<Value = (u64, usize, usize)> {
    let len = prop_oneof![4 => 30..600_usize, 1 => 16_380..16_390_usize, 1 => 40_000..60_000_usize];
    (any::<u64>(), len, 0..5_usize)
}

fn outline(found: &Trips) -> (Vec<Vec<f64>>, Vec<(f64, f64)>) {
    let times = (0..found.paths.len()).map(|trip| found.paths.path_times(trip).unwrap().to_vec());
    let stops = found.stops.iter().map(|stop| (stop.start, stop.end));
    (times.collect(), stops.collect())
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn given_limits_split_as_the_sliding_method_does(
        (seed, len, kind) in tracks(),
        limits in (300.0..3000.0, 15.0..400.0, 5.0..150.0, 1.0..500.0),
    ) {
        let track = Track::random(seed, len, kind);
        let options = TripOptions {
            max_gap: Some(limits.0),
            min_stop: Some(limits.1),
            stop_radius: Some(limits.2),
            min_length: Some(limits.3),
            max_speed: Some(f64::INFINITY),
            ..TripOptions::default()
        };
        let found = trips(&track.log(), &options, &Runtime::new()).unwrap();
        prop_assert!(outline(&found) == track.split_naively(limits.into()));
    }

    #[test]
    fn each_fix_is_counted_once_on_any_number_of_threads(
        (seed, len, kind) in tracks(),
        every in prop::option::of(Just(Period::Day)),
    ) {
        let log = Track::random(seed, len, kind).log();
        let options = TripOptions { every, ..TripOptions::default() };
        let [one, three] = [1, 3].map(|threads| {
            trips(&log, &options, &Runtime::new().with_threads(threads).unwrap()).unwrap()
        });
        prop_assert!(outline(&one) == outline(&three) && one.stops == three.stops);
        prop_assert_eq!(&one.params, &three.params);
        let removed: usize = one.removed.values().map(|removal| removal.fixes).sum();
        prop_assert_eq!(one.paths.total_len() + removed, len);
        prop_assert!(one.paths.times().unwrap().is_sorted_by(|a, b| a < b));
        prop_assert!(one.stops.is_sorted_by(|a, b| a.end <= b.start));
    }

    #[test]
    fn no_step_is_left_above_a_given_speed((seed, len, kind) in tracks(), speed in 0.5..30.0) {
        let track = Track::random(seed, len, kind);
        let cleaned = clean(&track.log(), Some(speed), &Runtime::new()).unwrap();
        let fix = |time: &f64| track.times.partition_point(|other| other < time);
        let kept: Vec<_> = cleaned.paths.times().unwrap().iter().map(fix).collect();
        let is_slow = |&from: &usize, &to: &usize| {
            track.distance(from, to) <= (speed + 1e-6) * (track.times[to] - track.times[from])
        };
        prop_assert!(!kept.is_empty() && kept.is_sorted_by(is_slow));
        prop_assert_eq!(kept.len() + cleaned.removed[&Rule::TooFast].fixes, len);
        prop_assert_eq!(kept.len() == len, (0..len).collect::<Vec<_>>().is_sorted_by(is_slow));
    }
}

#[test]
fn trips_are_named_after_their_owners() {
    let mut log = Trajectories::builder(1, Space::Planar).unwrap();
    log.push(&[0.0, 9.0, 20.0, 29.0], Some(&[0.0, 1.0, 50.0, 51.0]))
        .unwrap();
    let log = log.build().with_ids(["van"]).unwrap();
    let options = TripOptions {
        max_gap: Some(10.0),
        ..TripOptions::default()
    };
    let found = trips(&log, &options, &Runtime::new()).unwrap();
    assert_eq!(found.paths.ids().unwrap(), ["van/1", "van/2"]);
}
