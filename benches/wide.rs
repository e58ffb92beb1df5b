//! The Rust side of the wide benchmark, which `make bench ONLY=wide` runs.
//!
//! It reads one job as JSON from standard input, and prints the seconds of its best run.

use std::hint::black_box;
use std::time::Instant;

use ndarray::Array2;
use pathkin::cluster::{ChooseK, Criterion, Dbscan, KMedoids};
use pathkin::encounters::EncounterOptions;
use pathkin::find::FindOptions;
use pathkin::pairwise::Pairs;
use pathkin::retail::{
    self, CleanOptions, OccupancyOptions, Simulation, StayOptions, StyleOptions, VisitOptions,
};
use pathkin::routes::{self, RouteOptions};
use pathkin::stream::{FacilityOptions, Focus, Hierarchy};
use pathkin::trajectory::Spacing;
use pathkin::trips::{self, TripOptions};
use pathkin::{
    Collection, Cut, DiscreteFrechet, Distances, Dtw, Edit, Edr, Erp, Euclidean, Frechet,
    Hausdorff, Lcss, Linkage, Measure, Points, Result, Runtime, Sequences, Space, Sspd,
    StreamClusterer, StreamOptions, Trajectories, VPTree, Vocabulary, Wanted, Warping, traclus,
};
use serde_json::Value;

struct Job {
    fields: Value,
    runtime: Runtime,
}

fn main() -> Result<()> {
    let job = Job {
        fields: serde_json::from_reader(std::io::stdin().lock()).expect("a job on standard input"),
        runtime: Runtime::new(),
    };
    let has = |field| job.fields.get(field).is_some();
    let seconds = if job.fields["x"].is_array() {
        job.compare(Job::strings, &*job.token_measure()?)
    } else if has("measure") {
        job.compare(Job::paths, &*job.path_measure()?)
    } else if has("matrix") {
        job.on_matrix()
    } else if has("points") {
        job.on_points()
    } else if has("visits") {
        job.on_shop()
    } else {
        job.on_paths()
    }?;
    println!("{seconds}");
    Ok(())
}

impl Job {
    fn time<T>(&self, mut call: impl FnMut() -> Result<T>) -> Result<f64> {
        let (start, mut best, mut runs) = (Instant::now(), f64::INFINITY, 0);
        while runs < 2 || start.elapsed().as_secs_f64() < number(&self.fields["seconds"]) {
            let run = Instant::now();
            let _result = black_box(call()?);
            best = best.min(run.elapsed().as_secs_f64());
            runs += 1;
        }
        Ok(best)
    }

    fn compare<C: Collection>(
        &self,
        read: fn(&Value) -> C,
        measure: &dyn Measure<C>,
    ) -> Result<f64> {
        let (x, runtime) = (&read(&self.fields["x"]), &self.runtime);
        let y = self.fields.get("y").map(read);
        let y = y.as_ref().unwrap_or(x);
        match self.call() {
            "distance" => self.time(|| pathkin::distance((x, 0), (x, 1), measure, runtime)),
            "align" => self.time(|| pathkin::align((x, 0), (x, 1), measure, runtime)),
            "pdist" => self.time(|| pathkin::pdist::<f64, _>(x, measure, runtime)),
            "pdist in single precision" => self.time(|| {
                let pairs = Pairs::within(x, measure)?.single_precision(true);
                pairs.to_vec::<f64>(runtime)
            }),
            "cdist" => self.time(|| pathkin::cdist::<f64, _>(x, y, measure, runtime)),
            "knn" => self.time(|| pathkin::search(y, x, measure, self.wanted(), runtime)),
            "assign" => self.time(|| pathkin::cluster::assign(x, y, measure, runtime)),
            "find" => {
                let options = FindOptions {
                    k: Some(self.k()),
                    ..FindOptions::default()
                };
                self.time(|| pathkin::find((y, 0), x, measure, options, runtime))
            }
            "neighbor_graph" => {
                self.time(|| pathkin::neighbor_graph(x, measure, self.wanted(), runtime))
            }
            other => unknown(other),
        }
    }

    fn on_paths(&self) -> Result<f64> {
        let (x, runtime) = (
            std::sync::Arc::new(Self::paths(&self.fields["x"])),
            &self.runtime,
        );
        let (k, tree) = (self.k(), || VPTree::new(x.clone(), Euclidean, runtime));
        let options = traclus::Options::default();
        match self.call() {
            "build" => self.time(|| x.select(&(0..x.len()).collect::<Vec<_>>())),
            "resample" => {
                self.time(|| pathkin::trajectory::resample(&x, k, Spacing::Length, runtime))
            }
            "percentile_paths" => {
                self.time(|| pathkin::trajectory::percentile_paths(&x, k, Spacing::Length, runtime))
            }
            "symbolize" => self.time(|| {
                pathkin::trajectory::symbolize(
                    &x,
                    self.radius(),
                    &mut Vocabulary::default(),
                    runtime,
                )
            }),
            "cluster" => self.time(|| pathkin::cluster(&x, (k > 0).then_some(k), runtime)),
            "routes" => self.time(|| routes::routes(&x, &RouteOptions::default(), runtime)),
            "average" => self.time(|| routes::average(&x, 32, true, runtime)),
            "traclus" => self.time(|| traclus::traclus(&x, &options, runtime)),
            "partition" => {
                self.time(|| traclus::partition(&x, options.partitioning(&x, runtime)?, runtime))
            }
            "RouteClusterer" => self.time(|| {
                let options = routes::RouteStreamOptions::new(self.radius());
                let mut clusterer = routes::RouteClusterer::new(None, &options)?;
                clusterer.push(&x, runtime)?;
                clusterer.finish(runtime)
            }),
            "encounters" => {
                let options = EncounterOptions::new(self.radius());
                self.time(|| pathkin::encounters(&x, &options, runtime))
            }
            "passing" => {
                let line = Self::paths(&self.fields["y"]);
                self.time(|| pathkin::passing((&line, 0), &x, self.radius(), true, runtime))
            }
            "add" => {
                let (mut tree, y) = (tree()?, Self::paths(&self.fields["y"]));
                self.time(|| tree.add(&y, runtime))
            }
            "tree" => self.time(tree),
            "query" => {
                let (tree, y) = (tree()?, Self::paths(&self.fields["y"]));
                self.time(|| tree.query(&y, self.wanted(), runtime))
            }
            "save tree" => tree().and_then(|tree| self.time(|| tree.save(self.file()))),
            "load tree" => {
                self.time(|| VPTree::<Trajectories>::load(self.file(), Euclidean, runtime))
            }
            other => unknown(other),
        }
    }

    fn on_matrix(&self) -> Result<f64> {
        let (values, _) = array(&self.fields["matrix"]);
        let (matrix, runtime, k) = (&Distances::condensed(&values[..])?, &self.runtime, self.k());
        match self.call() {
            "linkage" => {
                let method = text(&self.fields["method"]).parse().expect("a method");
                self.time(|| pathkin::cluster::linkage(matrix, method, runtime))
            }
            "agglomerative" => self
                .time(|| pathkin::agglomerative(matrix, Linkage::Average, Cut::Count(k), runtime)),
            "kmedoids" => self.time(|| pathkin::kmedoids(matrix, KMedoids::new(k), runtime)),
            "dbscan" => {
                let (radius, min_samples) = (self.radius(), 5);
                self.time(|| {
                    pathkin::dbscan(
                        matrix,
                        Dbscan {
                            radius,
                            min_samples,
                        },
                        runtime,
                    )
                })
            }
            "hdbscan" => self.time(|| {
                pathkin::cluster::hdbscan(matrix, pathkin::cluster::Hdbscan::default(), runtime)
            }),
            "spectral" => {
                let options = pathkin::cluster::Spectral {
                    k: Some(k),
                    ..Default::default()
                };
                self.time(|| pathkin::cluster::spectral(matrix, options, runtime))
            }
            "silhouette" => {
                let labels: Vec<_> = (0..matrix.len()).map(|item| item % k).collect();
                self.time(|| pathkin::cluster::silhouette(matrix, &labels, runtime))
            }
            "choose_k" => {
                let options = ChooseK {
                    ks: Some(numbers(&self.fields["ks"]).map(|k| k as usize).collect()),
                    criterion: Criterion::Silhouette,
                    ..ChooseK::default()
                };
                self.time(|| pathkin::choose_k(matrix, &options, runtime))
            }
            other => unknown(other),
        }
    }

    fn on_points(&self) -> Result<f64> {
        let (values, dimension) = array(&self.fields["points"]);
        let (points, runtime, k) = (Points::new(&values, dimension)?, &self.runtime, self.k());
        let options = StreamOptions::default();
        match self.call() {
            "cluster_stream" => self.time(|| {
                pathkin::cluster_stream(&mut { points }, None, &options, runtime)?
                    .reduce(k, 0, runtime)
            }),
            "push" => self.time(|| {
                let mut clusterer = StreamClusterer::new(None, &options)?;
                for block in values.chunks(1000 * dimension) {
                    clusterer.push(Points::new(block, dimension)?, runtime)?;
                }
                clusterer.finish(runtime)
            }),
            "facility_location" => self.time(|| {
                pathkin::stream::facility_location(points, &FacilityOptions::default(), runtime)
            }),
            _ => self.on_hierarchy(&Hierarchy::load(self.file())?, points),
        }
    }

    fn on_hierarchy(&self, found: &Hierarchy, points: Points<'_>) -> Result<f64> {
        let (levels, runtime) = (found.levels(), &self.runtime);
        match self.call() {
            "Hierarchy.load" => self.time(|| Hierarchy::load(self.file())),
            "Hierarchy.labels" => self.time(|| found.labels(levels.len() - 1, runtime)),
            "Hierarchy.select" => self.time(|| found.select(self.k(), &Focus::default(), runtime)),
            "Hierarchy.merge" => self.time(|| Hierarchy::merge(&[found, found], None, runtime)),
            "Level.assign" => self.time(|| levels[0].assign(&mut { points }, runtime)),
            "Hierarchy.save" => self.time(|| {
                found.save(
                    format!("{}.copc.laz", self.file()),
                    Some(&mut { points }),
                    runtime,
                )
            }),
            "Level.save" => self.time(|| levels[0].save(format!("{}.ply", self.file()), runtime)),
            other => unknown(other),
        }
    }

    fn on_shop(&self) -> Result<f64> {
        let runtime = &self.runtime;
        let simulation = Simulation {
            visits: number(&self.fields["visits"]) as usize,
            seed: number(&self.fields["seed"]) as u64,
            ..Simulation::default()
        };
        let simulate = || retail::supermarket(&simulation, runtime);
        let made = simulate()?;
        let extract =
            || retail::extract_visits(&made.log, &made.store, &VisitOptions::default(), runtime);
        let visits = extract()?.paths;
        let clean = || retail::clean(&visits, &made.store, &CleanOptions::default(), runtime);
        let cleaned = clean()?.paths;
        match self.call() {
            "datasets.supermarket" => self.time(simulate),
            "trips" => self.time(|| trips::trips(&made.log, &TripOptions::default(), runtime)),
            "clean" => self.time(|| trips::clean(&made.log, None, runtime)),
            "retail.extract_visits" => self.time(extract),
            "retail.clean" => self.time(clean),
            "retail.occupancy" => self.time(|| {
                retail::occupancy(&cleaned, &made.store, &OccupancyOptions::default(), runtime)
            }),
            "retail.zone_stays" => self.time(|| {
                retail::zone_stays(&cleaned, &made.store, &StayOptions::default(), runtime)
            }),
            "retail.shopping_styles" => {
                self.time(|| retail::shopping_styles(&cleaned, &StyleOptions::default(), runtime))
            }
            other => unknown(other),
        }
    }

    fn token_measure(&self) -> Result<Box<dyn Measure<Sequences>>> {
        Ok(match text(&self.fields["measure"]["name"]) {
            "Edit" => Box::new(Edit),
            _ => Box::new(Lcss::new(0.0)?),
        })
    }

    fn path_measure(&self) -> Result<Box<dyn Measure<Trajectories>>> {
        fn within(
            window: &Value,
            measure: impl Measure<Trajectories> + Warping + 'static,
        ) -> Box<dyn Measure<Trajectories>> {
            match window.as_u64() {
                Some(window) => Box::new(measure.windowed(window as usize)),
                None => Box::new(measure),
            }
        }
        let options = &self.fields["measure"];
        let window = &options["window"];
        Ok(match text(&options["name"]) {
            "DTW" => {
                let (cost, normalize) = (text(&options["cost"]).parse().expect("a cost"), false);
                within(window, Dtw { cost, normalize })
            }
            "ERP" => within(
                window,
                Erp::new(numbers(&options["gap"]).collect::<Vec<_>>())?,
            ),
            "EDR" => within(window, Edr::new(number(&options["eps"]))?),
            "LCSS" => within(window, Lcss::new(number(&options["eps"]))?),
            "DiscreteFrechet" => Box::new(DiscreteFrechet),
            "Frechet" => Box::new(Frechet),
            "Hausdorff" => Box::new(Hausdorff),
            "Synchronous" => Box::new(pathkin::Synchronous::default()),
            "TWED" => Box::new(pathkin::Twed::new(
                number(&options["stiffness"]),
                number(&options["penalty"]),
            )?),
            "SSPD" => Box::new(Sspd),
            "Euclidean" => Box::new(Euclidean),
            other => unknown(other),
        })
    }

    fn paths(spelled: &Value) -> Trajectories {
        let (values, dimension) = array(&spelled["points"]);
        let space = match spelled["geographic"].as_bool() {
            Some(true) => Space::Geographic,
            _ => Space::Planar,
        };
        let (mut builder, mut rest) = (
            Trajectories::builder(dimension, space).unwrap(),
            &values[..],
        );
        let times = spelled.get("times").map(|file| array(file).0);
        let mut later = times.as_deref();
        for points in numbers(&spelled["lengths"]) {
            let times = later
                .as_mut()
                .and_then(|later| later.split_off(..points as usize));
            let path = rest.split_off(..points as usize * dimension).unwrap();
            builder.push(path, times).unwrap();
        }
        builder.build()
    }

    fn strings(spelled: &Value) -> Sequences {
        Sequences::from_text(spelled.as_array().unwrap().iter().map(text))
    }

    fn call(&self) -> &str {
        text(&self.fields["call"])
    }

    fn file(&self) -> &str {
        text(&self.fields["file"])
    }

    /// 0 if the job has none.
    fn k(&self) -> usize {
        self.fields["k"].as_u64().unwrap_or(0) as usize
    }

    fn radius(&self) -> f64 {
        number(&self.fields["radius"])
    }

    fn wanted(&self) -> Wanted {
        match self.k() {
            0 => Wanted::Within(self.radius()),
            k => Wanted::Nearest(k),
        }
    }
}

fn text(value: &Value) -> &str {
    value.as_str().expect("text")
}

fn number(value: &Value) -> f64 {
    value.as_f64().expect("a number")
}

fn numbers(list: &Value) -> impl Iterator<Item = f64> {
    list.as_array().expect("a list").iter().map(number)
}

/// The values in a .npy file, and the length of a row.
fn array(file: &Value) -> (Vec<f64>, usize) {
    let array: Array2<f64> = ndarray_npy::read_npy(text(file)).unwrap();
    (array.iter().copied().collect(), array.ncols())
}

fn unknown(name: &str) -> ! {
    panic!("no job or measure is named {name}")
}
