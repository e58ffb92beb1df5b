//! Writing a level in the formats that other programs read.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use super::Level;
use super::source::extension;
use super::store::npy_header;
use crate::runtime::write_atomically;
use crate::{Error, Result, Runtime};

/// Centres written between two looks at whether to stop.
const STEP: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Ply,
    Npy,
    Csv,
    #[cfg(feature = "las")]
    Las {
        compressed: bool,
    },
}

impl Format {
    fn of(path: &Path, dimension: usize) -> Result<Self> {
        let format = match extension(path).as_str() {
            "npy" => return Ok(Self::Npy),
            "csv" => return Ok(Self::Csv),
            "ply" => Self::Ply,
            #[cfg(feature = "las")]
            name @ ("las" | "laz") => Self::Las {
                compressed: name == "laz",
            },
            _ => {
                let expected = "a .ply, .las, .laz, .npy or .csv file";
                return Err(Error::option("the output", expected, path));
            }
        };
        if dimension > 3 {
            let expected = format!("a .npy or .csv file for points of {dimension} coordinates");
            return Err(Error::option("the output", expected, path));
        }
        Ok(format)
    }
}

impl Level {
    /// Checks a name for [`Level::save`] before any work is done.
    ///
    /// # Errors
    /// If the format of `path` is unknown, or cannot hold points of this dimension.
    pub fn check_format(path: &Path, dimension: usize) -> Result<()> {
        Format::of(path, dimension).map(drop)
    }

    /// Writes the centres to a file, which appears whole or not at all. The extension picks the
    /// format: `.ply` and `.csv` also hold the weights, input rows and radii; `.npy`, `.las` and
    /// `.laz` only coordinates. In PLY and LAS, missing axes are 0.
    ///
    /// # Errors
    /// If the format is unknown or cannot hold the points, or writing fails.
    pub fn save(&self, path: impl AsRef<Path>, runtime: &Runtime) -> Result<()> {
        let path = path.as_ref();
        let format = Format::of(path, self.dimension())?;
        write_atomically(path, |file| {
            let written = runtime.install(|| {
                Ok(match format {
                    Format::Ply => self.write_ply(file, runtime),
                    Format::Npy => self.write_npy(file),
                    Format::Csv => self.write_csv(file, runtime),
                    #[cfg(feature = "las")]
                    Format::Las { compressed } => self.write_las(file, compressed, runtime),
                })
            })?;
            runtime.check()?;
            written.map_err(Error::io(path))
        })
    }

    /// Every position, unless the work is cancelled.
    fn positions<'a>(&self, runtime: &'a Runtime) -> impl Iterator<Item = usize> + 'a {
        (0..self.len()).take_while(|at| at % STEP != 0 || !runtime.is_cancelled())
    }

    fn xyz(&self, at: usize) -> [f64; 3] {
        let center = self.points().row(at);
        [0, 1, 2].map(|axis| center.get(axis).copied().unwrap_or(0.0))
    }

    fn write_npy(&self, mut file: &File) -> io::Result<()> {
        file.write_all(&npy_header::<f64>(vec![self.len(), self.dimension()])?)?;
        file.write_all(bytemuck::cast_slice(self.centers()))
    }

    fn write_csv(&self, file: &File, runtime: &Runtime) -> io::Result<()> {
        let mut out = BufWriter::new(file);
        for axis in 0..self.dimension() {
            match self.dimension() {
                ..=3 => write!(out, "{},", ["x", "y", "z"][axis])?,
                _ => write!(out, "x{axis},")?,
            }
        }
        writeln!(out, "weight,index,radius")?;
        for at in self.positions(runtime) {
            for coordinate in self.points().row(at) {
                write!(out, "{coordinate:?},")?;
            }
            let (weight, index) = (self.weights()[at], self.indices()[at]);
            writeln!(out, "{weight},{index},{:?}", self.radii()[at])?;
        }
        out.flush()
    }

    fn write_ply(&self, file: &File, runtime: &Runtime) -> io::Result<()> {
        // PLY has no 64-bit integer, but a double holds any count exactly.
        let mut counts = self.weights().iter().chain(self.indices());
        let narrow = counts.all(|&count| u32::try_from(count).is_ok());
        let count_type = if narrow { "uint" } else { "double" };
        let mut out = BufWriter::new(file);
        write!(
            out,
            "ply\nformat binary_little_endian 1.0\nelement vertex {}\n\
             property double x\nproperty double y\nproperty double z\n\
             property {count_type} weight\nproperty {count_type} index\n\
             property double radius\nend_header\n",
            self.len()
        )?;
        for at in self.positions(runtime) {
            out.write_all(self.xyz(at).map(f64::to_le_bytes).as_flattened())?;
            for count in [self.weights()[at], self.indices()[at]] {
                if narrow {
                    out.write_all(&(count as u32).to_le_bytes())?;
                } else {
                    out.write_all(&(count as f64).to_le_bytes())?;
                }
            }
            out.write_all(&self.radii()[at].to_le_bytes())?;
        }
        out.flush()
    }
}

#[cfg(feature = "las")]
impl Level {
    fn write_las(&self, mut file: &File, compressed: bool, runtime: &Runtime) -> io::Result<()> {
        let [x, y, z] = self.las_grid()?;
        let mut builder = las::Builder::from((1, 2));
        builder.generating_software = "pathkin".into();
        builder.point_format.is_compressed = compressed;
        builder.transforms = las::Vector { x, y, z };
        // In memory, because a writer that is dropped after a failed write panics.
        let encode = || {
            let mut writer = las::Writer::new(io::Cursor::new(Vec::new()), builder.into_header()?)?;
            for [x, y, z] in self.positions(runtime).map(|at| self.xyz(at)) {
                writer.write_point(las::Point {
                    x,
                    y,
                    z,
                    return_number: 1,
                    number_of_returns: 1,
                    ..Default::default()
                })?;
            }
            writer.into_inner()
        };
        file.write_all(encode().map_err(io::Error::other)?.get_ref())
    }

    /// LAS stores 32-bit integers. Each axis gets the finest decimal step that spans it.
    fn las_grid(&self) -> io::Result<[las::Transform; 3]> {
        let bounds = super::points::Bounds::of(self.points());
        let middle = bounds.middle();
        let grid = [0, 1, 2].map(|axis| {
            let Some(&middle) = middle.get(axis) else {
                return las::Transform::default();
            };
            let reach = (bounds.high[axis] - middle).max(middle.abs() * 1e-6);
            let scale = 10_f64.powi((reach / 2e9).log10().ceil().max(-30.0) as i32);
            let offset = (middle / (1e6 * scale)).round() * (1e6 * scale);
            las::Transform { scale, offset }
        });
        let distinct = |cell: &dyn Fn(f64, &las::Transform) -> f64| {
            let cells = (0..self.len()).map(|at| {
                let point = self.xyz(at);
                [0, 1, 2].map(|axis| (cell(point[axis], &grid[axis]) + 0.0).to_bits())
            });
            cells.collect::<foldhash::HashSet<_>>().len()
        };
        if distinct(&|x, axis| ((x - axis.offset) / axis.scale).round()) < distinct(&|x, _| x) {
            return Err(io::Error::other(
                "LAS has too few digits to keep these centres apart; use .ply, .npy or .csv",
            ));
        }
        Ok(grid)
    }
}
