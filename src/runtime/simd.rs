//! Choosing an instruction set at run time.

use std::str::FromStr;

use fearless_simd::Level;

use crate::Error;

/// An instruction set that this CPU has. The default is the widest.
#[derive(Clone, Copy, Debug)]
pub struct SimdLevel(pub(crate) Level);

impl Default for SimdLevel {
    fn default() -> Self {
        Self(Level::new())
    }
}

impl SimdLevel {
    /// Every level that this CPU can run, the widest first.
    pub fn available() -> Vec<Self> {
        let best = Level::new();
        #[cfg(target_arch = "x86_64")]
        let levels = [
            best.as_avx512().map(Level::Avx512),
            best.as_avx2().map(Level::Avx2),
            best.as_sse2().map(Level::Sse2),
        ];
        #[cfg(not(target_arch = "x86_64"))]
        let levels = [Some(best)];
        levels.into_iter().flatten().map(Self).collect()
    }

    /// `"avx512"`, `"avx2"`, `"sse2"`, `"neon"` or `"portable"`.
    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Level::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Level::Avx2(_) => "avx2",
            _ if cfg!(target_arch = "x86_64") => "sse2",
            _ if cfg!(target_arch = "aarch64") => "neon",
            _ => "portable",
        }
    }
}

impl FromStr for SimdLevel {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let levels = Self::available();
        let found = levels.iter().find(|level| level.name() == name);
        found.copied().ok_or_else(|| {
            let names: Vec<_> = levels.iter().map(|level| level.name()).collect();
            Error::option("the SIMD level", format!("one of {names:?}"), name)
        })
    }
}

/// Compiles `$body` once for each level and runs the version for `$level`, with its token bound
/// to `$simd`. Only code inlined into the body gets the wider instructions, so whatever takes the
/// token is `#[inline(always)]`.
///
/// Unlike `fearless_simd::dispatch!`, it builds no SSE4.2 version, which would be no wider than
/// SSE2 and lengthen the build by a third.
macro_rules! with_simd {
    ($level:expr, $simd:ident => $body:expr) => {{
        #[cfg(target_arch = "x86_64")]
        let result = match $level.0 {
            ::fearless_simd::Level::Avx512(token) => $crate::runtime::with_simd!(@on token, $simd => $body),
            ::fearless_simd::Level::Avx2(token) => $crate::runtime::with_simd!(@on token, $simd => $body),
            other => {
                let token = other.as_sse2().expect("every x86-64 CPU has SSE2");
                $crate::runtime::with_simd!(@on token, $simd => $body)
            }
        };
        #[cfg(not(target_arch = "x86_64"))]
        let result = ::fearless_simd::dispatch!($level.0, $simd => $body);
        result
    }};
    (@on $token:ident, $simd:ident => $body:expr) => {{
        let $simd = $token;
        ::fearless_simd::Simd::vectorize($simd, #[inline(always)] || $body)
    }};
}
pub(crate) use with_simd;
