//! Lets a command that is told to stop remove what it has half made.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use super::system;

static IS_REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// A guard that lets clean-up run after an interrupt. While one exists, Ctrl-C and its like make every program that we
/// run fail at once, and end nothing else.
pub struct InterruptGuard(());

pub fn defer() -> InterruptGuard {
    ends_us().store(false, Ordering::SeqCst);
    InterruptGuard(())
}

impl Drop for InterruptGuard {
    fn drop(&mut self) {
        ends_us().store(true, Ordering::SeqCst);
    }
}

pub fn request() {
    IS_REQUESTED.store(true, Ordering::SeqCst);
}

pub fn is_requested() -> bool {
    IS_REQUESTED.load(Ordering::SeqCst)
}

fn ends_us() -> &'static AtomicBool {
    static ENDS_US: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
        let ends_us = Arc::new(AtomicBool::new(true));
        system::catch_interrupts(&ends_us, &IS_REQUESTED);
        ends_us
    });
    &ENDS_US
}
