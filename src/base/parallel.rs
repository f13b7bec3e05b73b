//! Doing one job for many items, side by side.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

/// More threads than this only wait for memory.
const MAX_CORES: usize = 16;
/// As the main thread has, so that deeply nested input parses on any. `build.rs` sees to that on Windows.
pub const STACK_BYTES: usize = 8 << 20;

/// How many threads a job that keeps a core busy should get.
pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from).min(MAX_CORES)
}

/// The result of `job` for each item, in their order. This thread is one of the `threads`.
pub fn map<T: Sync, R: Send>(items: &[T], threads: usize, job: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let work = || {
        let taken = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        taken.map_while(|at| Some((at, job(items.get(at)?)))).collect::<Vec<_>>()
    };
    let mut results = thread::scope(|scope| {
        let start = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).ok();
        let others: Vec<_> = (1..threads.min(items.len())).filter_map(start).collect();
        let mut results = work();
        for other in others {
            results.extend(other.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
        }
        results
    });
    results.sort_by_key(|(at, _)| *at);
    results.into_iter().map(|(_, result)| result).collect()
}
