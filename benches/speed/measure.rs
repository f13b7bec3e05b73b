//! CPU time and peak memory of a command, and the targets that they are held to.

use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Stdio};

use wait4::Wait4;

const ROUNDS: usize = 9;
/// A command that takes more CPU seconds than this is run only once.
const SLOW: f64 = 10.0;

#[derive(Clone, Copy)]
pub struct Cost {
    /// User and system time, children's included.
    pub cpu_seconds: f64,
    pub peak_megabytes: f64,
}

/// A command to measure.
pub struct Trial<'a> {
    name: &'a str,
    command: &'a mut Command,
    input: Option<&'a Path>,
    costs: Vec<Cost>,
}

impl<'a> Trial<'a> {
    pub fn new(name: &'a str, command: &'a mut Command) -> Self {
        Self { name, command: command.stdout(Stdio::null()).stderr(Stdio::null()), input: None, costs: Vec::new() }
    }

    pub fn reading(self, input: &'a Path) -> Self {
        Self { input: Some(input), ..self }
    }

    fn run(&mut self) {
        if self.costs.last().is_some_and(|cost| cost.cpu_seconds > SLOW) {
            return;
        }
        self.command.stdin(self.input.map_or_else(Stdio::null, |path| File::open(path).unwrap().into()));
        let used = match self.command.spawn() {
            Err(error) if error.kind() == ErrorKind::NotFound => return,
            child => child.unwrap().wait4().unwrap(),
        };
        assert!(used.status.code().is_some_and(|code| code != 2), "{} ended with {}", self.name, used.status);
        let cpu_seconds = (used.rusage.utime + used.rusage.stime).as_secs_f64();
        self.costs.push(Cost { cpu_seconds, peak_megabytes: used.rusage.maxrss as f64 / 1e6 });
    }

    fn median(mut self) -> Option<Cost> {
        let warm = usize::from(self.costs.len() > 1);
        let costs = &mut self.costs[warm..];
        costs.sort_by(|a, b| a.cpu_seconds.total_cmp(&b.cpu_seconds));
        let median = costs.get(costs.len() / 2).copied();
        match median {
            Some(cost) => println!("  {}: {:.3} s CPU, {:.0} MB", self.name, cost.cpu_seconds, cost.peak_megabytes),
            None => println!("  {}: not on PATH, so not compared", self.name),
        }
        median
    }
}

/// The median of a few runs of each, after one that warms the caches. `None` for a program that is not installed.
///
/// They take turns, so that a busy spell of the machine falls on all alike.
pub fn costs<const N: usize>(mut trials: [Trial; N]) -> [Option<Cost>; N] {
    (0..=ROUNDS).for_each(|_| trials.iter_mut().for_each(Trial::run));
    trials.map(Trial::median)
}

pub fn cost(name: &str, command: &mut Command) -> Option<Cost> {
    costs([Trial::new(name, command)])[0]
}

#[derive(Default)]
pub struct Scoreboard {
    missed: usize,
}

impl Scoreboard {
    pub fn at_most(&mut self, what: &str, value: f64, target: f64) {
        let is_met = value <= target;
        self.missed += usize::from(!is_met);
        println!("  {} {what}: {value:.3} (at most {target})", if is_met { "ok" } else { "MISSED" });
    }

    pub fn all_met(&self) -> bool {
        self.missed == 0
    }
}
