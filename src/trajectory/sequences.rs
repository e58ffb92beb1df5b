//! Strings and other sequences of tokens, which are only ever equal or not.

use std::hash::{Hash, Hasher};
use std::sync::OnceLock;

use foldhash::HashMap;

use super::{Cartesian, Collection, Growable, Points};
use crate::runtime::Allocation;
use crate::{Error, Result};

/// Sequences of tokens, any of which may be empty.
///
/// Two collections can be compared if both came from text, both from bytes, or both from one
/// [`Vocabulary`].
#[derive(Clone, Debug)]
pub struct Sequences {
    /// Small numbers, since kernels index tables with them.
    symbols: Vec<u32>,
    offsets: Vec<usize>,
    alphabet_len: usize,
    coordinates: OnceLock<Vec<f64>>,
}

impl Default for Sequences {
    fn default() -> Self {
        Self {
            symbols: Vec::new(),
            offsets: vec![0],
            alphabet_len: 0,
            coordinates: OnceLock::new(),
        }
    }
}

impl Sequences {
    /// One token a Unicode code point.
    pub fn from_text(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut sequences = Self::default();
        for text in texts {
            sequences.push_text(text.as_ref());
        }
        sequences
    }

    /// One token a byte.
    pub fn from_bytes(strings: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        let mut sequences = Self::default();
        for bytes in strings {
            sequences.push(bytes.as_ref().iter().copied().map(u32::from));
        }
        sequences
    }

    /// The numbers that stand for one sequence's tokens, or none if `index` is out of range.
    #[inline]
    pub fn symbols(&self, index: usize) -> &[u32] {
        &self.symbols[super::span(&self.offsets, index)]
    }

    /// Sequences over arrays from a file, if the offsets span the symbols.
    pub(crate) fn from_stored(symbols: Vec<u32>, offsets: Vec<usize>) -> Option<Self> {
        let spans = offsets.first() == Some(&0) && offsets.last() == Some(&symbols.len());
        (spans && offsets.is_sorted()).then(|| Self {
            alphabet_len: symbols.iter().max().map_or(0, |&most| most as usize + 1),
            symbols,
            offsets,
            coordinates: OnceLock::new(),
        })
    }

    /// The symbols of all sequences, and where each starts.
    pub(crate) fn parts(&self) -> (&[u32], &[usize]) {
        (&self.symbols, &self.offsets)
    }

    /// More than the largest symbol.
    pub(crate) fn alphabet_len(&self) -> usize {
        self.alphabet_len
    }

    /// Makes room for this many more tokens.
    ///
    /// # Errors
    /// If they do not fit in memory.
    pub fn reserve(&mut self, tokens: u128) -> Result<()> {
        let allocation = Allocation {
            what: format_args!("sequences of {tokens} tokens in all"),
            advice: "take fewer at a time",
        };
        allocation.reserve(&mut self.symbols, tokens)
    }

    pub(crate) fn push_text(&mut self, text: &str) {
        if text.is_ascii() {
            // Their number is known, so they are widened a vector at a time.
            self.symbols.extend(text.bytes().map(u32::from));
            self.offsets.push(self.symbols.len());
            self.alphabet_len = self.alphabet_len.max(128);
        } else {
            self.push(text.chars().map(u32::from));
        }
    }

    pub(crate) fn push(&mut self, symbols: impl IntoIterator<Item = u32>) {
        let start = self.symbols.len();
        self.symbols.extend(symbols);
        self.offsets.push(self.symbols.len());
        if let Some(&largest) = self.symbols[start..].iter().max() {
            self.alphabet_len = self.alphabet_len.max(largest as usize + 1);
        }
    }
}

impl Collection for Sequences {
    fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    fn item_len(&self, index: usize) -> usize {
        super::span(&self.offsets, index).len()
    }

    fn total_len(&self) -> usize {
        self.symbols.len()
    }

    fn select(&self, indices: &[usize]) -> Result<Self> {
        let mut selected = Self::default();
        for &index in indices {
            Error::check_index(index, self.len())?;
            selected.push(self.symbols(index).iter().copied());
        }
        Ok(selected)
    }
}

impl Growable for Sequences {
    fn append(&mut self, more: &Self) -> Result<()> {
        self.reserve(more.total_len() as u128)?;
        for index in 0..more.len() {
            self.push(more.symbols(index).iter().copied());
        }
        if let Some(coordinates) = self.coordinates.get_mut() {
            coordinates.extend(more.cartesian().coordinates);
        }
        Ok(())
    }
}

impl Hash for Sequences {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.parts().hash(state);
    }
}

impl Cartesian for Sequences {
    /// Each symbol is a point on a line, so equal tokens are those at distance 0.
    fn cartesian(&self) -> Points<'_> {
        let to_points = || self.symbols.iter().copied().map(f64::from).collect();
        Points {
            coordinates: self.coordinates.get_or_init(to_points),
            offsets: &self.offsets,
            dimension: 1,
        }
    }
}

/// Numbers tokens of any type, so that sequences of them can be compared.
///
/// ```
/// use pathkin::{Edit, Runtime, Vocabulary, distance};
///
/// let mut words = Vocabulary::default();
/// let a = words.encode(["the quick fox".split(' ')]);
/// let b = words.encode(["the slow brown fox".split(' ')]);
/// assert_eq!(distance((&a, 0), (&b, 0), &Edit, &Runtime::new())?, 2.0);
/// # Ok::<(), pathkin::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Vocabulary<Token>(HashMap<Token, u32>);

impl<Token> Default for Vocabulary<Token> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<Token: Hash + Eq> Vocabulary<Token> {
    /// Turns sequences of tokens into [`Sequences`], learning the tokens that are new.
    pub fn encode(
        &mut self,
        sequences: impl IntoIterator<Item = impl IntoIterator<Item = Token>>,
    ) -> Sequences {
        let mut encoded = Sequences::default();
        for tokens in sequences {
            encoded.push(tokens.into_iter().map(|token| {
                let next = self.0.len() as u32;
                *self.0.entry(token).or_insert(next)
            }));
        }
        encoded
    }

    /// Every token met so far, at the index of its symbol.
    pub fn tokens(&self) -> Vec<&Token> {
        let mut entries: Vec<_> = self.0.iter().collect();
        entries.sort_unstable_by_key(|&(_, symbol)| symbol);
        entries.into_iter().map(|(token, _)| token).collect()
    }
}
