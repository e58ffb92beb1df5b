//! Thread pools that survive `fork`.
//!
//! A child inherits its parent's pools and locks but none of their threads, so each process adds
//! an entry of its own to a chain and never touches its ancestors' entries.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::{process, thread};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::Result;

/// Pools of other sizes are stopped, so that a sweep over thread counts leaves few threads behind.
const KEPT_POOLS: usize = 4;

struct Process {
    id: u32,
    cores: usize,
    /// The most recently used comes last.
    pools: Mutex<Vec<Arc<ThreadPool>>>,
    child: OnceLock<Box<Process>>,
}

fn this_process() -> &'static Process {
    static FIRST: OnceLock<Box<Process>> = OnceLock::new();
    let id = process::id();
    let mut link = &FIRST;
    loop {
        let entry = link.get_or_init(|| {
            Box::new(Process {
                id,
                cores: thread::available_parallelism().map_or(1, NonZeroUsize::get),
                pools: Mutex::default(),
                child: OnceLock::new(),
            })
        });
        // An entry with a child is an ancestor's, even if its id has since been reused.
        if entry.id == id && entry.child.get().is_none() {
            return entry;
        }
        link = &entry.child;
    }
}

/// `threads`, or one a core.
pub(super) fn size(threads: Option<NonZeroUsize>) -> usize {
    threads.map_or_else(|| this_process().cores, NonZeroUsize::get)
}

/// This process's pool of `threads` threads, or of one a core.
pub(super) fn get(threads: Option<NonZeroUsize>) -> Result<Arc<ThreadPool>> {
    let process = this_process();
    let threads = size(threads);
    let mut pools = process.pools.lock().unwrap_or_else(PoisonError::into_inner);
    let known = pools
        .iter()
        .position(|pool| pool.current_num_threads() == threads);
    let pool = if let Some(position) = known {
        pools.remove(position)
    } else {
        let pool = ThreadPoolBuilder::new()
            .num_threads(threads)
            .thread_name(|index| format!("pathkin-{index}"))
            .build()?;
        // A thread takes address space as it starts, which checks of free memory must see.
        pool.broadcast(|_| ());
        Arc::new(pool)
    };
    if pools.len() == KEPT_POOLS {
        pools.remove(0);
    }
    pools.push(Arc::clone(&pool));
    Ok(pool)
}
