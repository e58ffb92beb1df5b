//! What a measure works in.

use super::Step;
use crate::runtime::{AlignedBuffer, Runtime};

/// One thread's scratch space, reused from tile to tile so that no pair allocates.
#[derive(Debug)]
pub struct Workspace<'a> {
    pub(crate) runtime: &'a Runtime,
    pub(crate) scratch: Scratch,
    /// If it is `Some`, the tile is one pair, whose alignment goes here.
    pub(crate) steps: Option<Vec<Step>>,
    /// Whether the tile is one pair and all of the work, so that its progress is the runtime's.
    pub(crate) reports_cells: bool,
}

/// The memory, which can outlast a runtime.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    pub buffer: AlignedBuffer,
    pub carries: AlignedBuffer,
    /// Indexed by symbol, and all 0 between uses.
    pub symbol_slots: Vec<u16>,
    /// The symbols that have a slot. Empty between uses.
    pub symbols: Vec<u32>,
}

impl<'a> Workspace<'a> {
    /// An empty workspace, which grows on demand.
    pub fn new(runtime: &'a Runtime) -> Self {
        Self {
            runtime,
            scratch: Scratch::default(),
            steps: None,
            reports_cells: false,
        }
    }

    /// The runtime that the work runs on.
    pub fn runtime(&self) -> &'a Runtime {
        self.runtime
    }
}
