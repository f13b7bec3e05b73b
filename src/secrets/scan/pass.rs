//! Reads every input once, on all cores.
//!
//! Each thread reads and searches whole inputs. One that finds no input left helps the others, who then hand it some
//! of their chunks: so a single huge file, compressed or a database, keeps all cores busy too.

use std::cmp::Reverse;
use std::convert::Infallible;
use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender, TrySendError};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use std::{panic, thread};

use super::chunk::{self, Chunk};
use super::coverage::Coverage;
use super::input::Input;
use super::read::FileReader;
use crate::agents::ClientFolders;

/// More threads than this only wait for memory, and each has its buffers.
const MAX_THREADS: usize = 16;
/// Waking another thread pays only for this many bytes.
const SMALLEST_BATCH: usize = chunk::SIZE / 2;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

type ChunkBatch = Vec<Chunk<'static>>;

struct Pass<'a> {
    inputs: Vec<&'a Input>,
    stores: &'a ClientFolders,
    search: &'a (dyn Fn(&Chunk) + Sync),
    next_input: AtomicUsize,
    helpers: AtomicUsize,
    handed_over: Mutex<Receiver<ChunkBatch>>,
    /// Bytes on disk.
    done: AtomicU64,
}

/// Shows `search` every chunk, in no set order. Tells `progress`, on this thread, how many bytes on disk are done.
pub fn run(
    inputs: &[Input],
    stores: &ClientFolders,
    search: &(dyn Fn(&Chunk) + Sync),
    progress: &mut dyn FnMut(u64),
) -> Coverage {
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    let (hand_over, handed_over) = mpsc::sync_channel(threads);
    let mut inputs: Vec<&Input> = inputs.iter().collect();
    // Small files last, so that the threads finish together with little handing over.
    inputs.sort_by_key(|input| Reverse(input.size));
    let (next_input, helpers, done) = Default::default();
    let pass = &Pass { inputs, stores, search, next_input, helpers, handed_over: Mutex::new(handed_over), done };
    thread::scope(|scope| {
        let (running, all_ended) = mpsc::channel::<Infallible>();
        let start = |channels| {
            scope.spawn(move || {
                let (hand_over, _running) = channels;
                let coverage = pass.read_inputs(hand_over);
                pass.help();
                coverage
            })
        };
        let workers: Vec<_> = std::iter::repeat_n((hand_over, running), threads).map(start).collect();
        while all_ended.recv_timeout(PROGRESS_INTERVAL) == Err(RecvTimeoutError::Timeout) {
            progress(pass.done.load(Relaxed));
        }
        progress(pass.done.load(Relaxed));
        let mut coverage = Coverage::default();
        for worker in workers {
            coverage.add(worker.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
        }
        coverage
    })
}

impl Pass<'_> {
    /// Takes `hand_over` by value: helpers stop when the last one is dropped.
    fn read_inputs(&self, hand_over: SyncSender<ChunkBatch>) -> Coverage {
        let (mut reader, mut coverage) = (FileReader::new(), Coverage::default());
        while let Some(input) = self.inputs.get(self.next_input.fetch_add(1, Relaxed)) {
            let (bytes, outcome) = self.read_input(input, &mut reader, &hand_over);
            coverage.bytes += bytes;
            match outcome {
                Ok(()) => coverage.files += 1,
                Err(error) => coverage.record_failure(&input.path, &error),
            }
        }
        coverage
    }

    fn read_input(
        &self,
        input: &Input,
        reader: &mut FileReader,
        hand_over: &SyncSender<ChunkBatch>,
    ) -> (u64, io::Result<()>) {
        let (mut bytes, mut batch, mut batched) = (0, ChunkBatch::new(), 0);
        let outcome = input.read(reader, self.stores, &mut |chunk| {
            let length = chunk.own.len() as u64;
            self.done.fetch_add(length.min(input.size.saturating_sub(bytes)), Relaxed);
            bytes += length;
            if self.helpers.load(Relaxed) == 0 {
                return (self.search)(&chunk);
            }
            batched += chunk.bytes.len() + size_of::<Chunk>();
            batch.push(chunk.into_owned());
            if batched >= SMALLEST_BATCH {
                batched = 0;
                if let Err(TrySendError::Full(batch) | TrySendError::Disconnected(batch)) =
                    hand_over.try_send(std::mem::take(&mut batch))
                {
                    batch.iter().for_each(self.search);
                }
            }
        });
        batch.iter().for_each(self.search);
        self.done.fetch_add(input.size.saturating_sub(bytes), Relaxed);
        (bytes, outcome)
    }

    fn help(&self) {
        self.helpers.fetch_add(1, Relaxed);
        let next_batch = || self.handed_over.lock().unwrap_or_else(PoisonError::into_inner).recv();
        while let Ok(batch) = next_batch() {
            batch.iter().for_each(self.search);
        }
    }
}
