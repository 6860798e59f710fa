//! Runs a plan: each stage in turn, its tiles on any threads, and each tile through the stage's steps.

use std::mem::MaybeUninit;
use std::sync::Mutex;
use std::sync::atomic::AtomicIsize;
use std::sync::atomic::Ordering::Relaxed;

use super::kernels::{Call, Memo, Verdict};
use super::plan::{Binding, Location, Placed, Plan, Role, Stage, Step, Tile};
use crate::error::Result;
use crate::parallel::{self, Execution};
use crate::storage::{ALIGNMENT, Scratch};
use crate::tensor::{View, ViewMut};
use crate::trace;

pub enum Outcome {
    Done,
    /// The plan was made for other operands.
    DoesNotFit,
    /// A kernel met this value, and the plan cannot go on.
    Rejected(i64),
}

impl Plan {
    /// Whether these are the operands that it was made for.
    #[inline(always)]
    pub fn fits(&self, outputs: &[ViewMut], inputs: &[View]) -> bool {
        let (written, read) = self.request.operands.split_at(self.request.operation.outputs());
        (written.len(), read.len()) == (outputs.len(), inputs.len())
            && written.iter().zip(outputs).all(|(layout, view)| layout.describes(view.as_view()))
            && read.iter().zip(inputs).all(|(layout, &view)| layout.describes(view))
    }

    /// Unless the outcome is `Done`, it has written no output. It uses the `spare` bytes as scratch if they are
    /// enough, and aligned as that is.
    #[inline(always)]
    pub fn execute(
        &self,
        execution: Execution,
        spare: Option<&mut [u8]>,
        outputs: &mut [ViewMut],
        inputs: &[View],
    ) -> Result<Outcome> {
        if !self.fits(outputs, inputs) {
            return Ok(Outcome::DoesNotFit);
        }
        let (mut workers, mut scratch_bytes) = ([1; 3], self.scratch_bytes);
        if self.has_several_tiles {
            for (workers, stage) in workers.iter_mut().zip(&self.stages) {
                *workers = parallel::workers(execution, stage.tiling.count(), stage.nanoseconds);
                scratch_bytes = scratch_bytes.max(stage.scratch_bytes().saturating_mul(*workers));
            }
        }
        trace::note(|| format!("{self}; threads {}", workers.into_iter().max().unwrap_or(1)));
        let (mut scratch, mut shared) = (None, None);
        let mut memory = Addresses {
            operands: [take_scratch(&mut shared, self.shared_bytes)?; 5],
            scratch: match spare.filter(|spare| spare.len() >= scratch_bytes && spare.as_ptr().addr() % ALIGNMENT == 0)
            {
                Some(spare) => spare.as_mut_ptr(),
                None => take_scratch(&mut scratch, scratch_bytes)?,
            },
        };
        let addresses =
            outputs.iter_mut().map(ViewMut::as_mut_ptr).chain(inputs.iter().map(|view| view.as_ptr().cast_mut()));
        memory.operands.iter_mut().zip(addresses).for_each(|(operand, address)| *operand = address);
        for (stage, workers) in self.stages.iter().zip(workers) {
            let run = StageRun { plan: self, stage, memory: &memory, failures: AtomicIsize::new(0) };
            if let Some(value) = if stage.tiling.count() == 1 { run.run_tile(0, 0) } else { run.run(workers) } {
                return Ok(Outcome::Rejected(value));
            }
        }
        Ok(Outcome::Done)
    }
}

/// The address of so many `bytes`, which last as long as their `owner`.
#[inline(always)]
fn take_scratch(owner: &mut Option<Scratch>, bytes: usize) -> Result<*mut u8> {
    Ok(if bytes == 0 { std::ptr::dangling_mut::<u128>().cast() } else { owner.insert(Scratch::take(bytes)?).as_ptr() })
}

impl Stage {
    /// For one thread.
    #[inline]
    pub fn scratch_bytes(&self) -> usize {
        self.buffer_bytes.saturating_add(self.workspace_bytes)
    }
}

struct Addresses {
    /// The outputs, the inputs, and the scratch that the stages share.
    operands: [*mut u8; 5],
    /// A stage's bytes for each of its workers.
    scratch: *mut u8,
}

// SAFETY: only `run_step` uses the addresses, and says why its threads keep apart.
unsafe impl Sync for Addresses {}

struct StageRun<'a> {
    plan: &'a Plan,
    stage: &'a Stage,
    memory: &'a Addresses,
    /// Failed attempts less successful ones. From 2 on, the stage's other tiles skip their attempts if they can.
    failures: AtomicIsize,
}

impl StageRun<'_> {
    /// Returns the value that the first tile to reject one did.
    #[inline(never)]
    fn run(&self, workers: usize) -> Option<i64> {
        let tiles = self.stage.tiling.count();
        if workers == 1 {
            return (0..tiles).find_map(|number| self.run_tile(0, number));
        }
        let first = Mutex::new(None);
        parallel::run(workers, tiles, &|worker, number| {
            if let Some(value) = self.run_tile(worker, number) {
                let mut first = first.lock().expect("nothing panics under the lock");
                *first = Some((number, value).min(first.unwrap_or((number, value))));
            }
        });
        first.into_inner().expect("nothing panics under the lock").map(|(_, value)| value)
    }

    fn run_tile(&self, worker: usize, number: usize) -> Option<i64> {
        let (fallback, mut tile) = (self.stage.fallback, None::<Tile>);
        let mut run_step = |step: &Step| match step.bindings.get(number) {
            Some((binding, memo)) => self.run_step(worker, step, binding, Some(memo)),
            None => self.bind_and_run_step(worker, step, number, &mut tile),
        };
        let mut has_failed = fallback.replaces_attempt && self.failures.load(Relaxed) >= 2;
        for steps in self.stage.steps.chunk_by(|a, b| a.role == b.role) {
            match steps[0].role {
                Role::Attempt if has_failed => {}
                Role::Attempt => {
                    let mut attempt = || steps.iter().any(|step| run_step(step) == Verdict::Retry);
                    has_failed = match fallback.exception {
                        Some(exception) => {
                            let (asks_for_retry, was_raised) = exception.watch(attempt);
                            asks_for_retry || was_raised
                        }
                        None => attempt(),
                    };
                    let failures = self.failures.load(Relaxed);
                    if has_failed || failures > 0 {
                        self.failures.store(failures + if has_failed { 1 } else { -1 }, Relaxed);
                    }
                }
                Role::Retry if !has_failed => {}
                Role::Retry | Role::Always => {
                    for step in steps {
                        if let Verdict::Reject(value) = run_step(step) {
                            return Some(value);
                        }
                    }
                }
            }
        }
        None
    }

    /// The steps of a tile share its ranges through `tile`.
    #[inline(never)]
    fn bind_and_run_step(&self, worker: usize, step: &Step, number: usize, tile: &mut Option<Tile>) -> Verdict {
        let tile = tile.get_or_insert_with(|| self.stage.tile(number));
        self.run_step(worker, step, &self.stage.bind(step, tile), None)
    }

    #[inline]
    fn run_step(&self, worker: usize, step: &Step, binding: &Binding, memo: Option<&Memo>) -> Verdict {
        let (Addresses { operands, .. }, stage) = (self.memory, self.stage);
        let scratch = self.memory.scratch.wrapping_add(worker * stage.scratch_bytes());
        let address = |placed: &Placed| match placed.location {
            Location::Operand(number) => operands[number].wrapping_add(placed.offset),
            Location::Scratch(_) => scratch.wrapping_add(placed.offset),
        };
        let (written, read) = binding.buffers.split_at(step.outputs);
        let (mut outputs, mut inputs) = ([const { MaybeUninit::uninit() }; 2], [const { MaybeUninit::uninit() }; 2]);
        // SAFETY: the plan fits the operands, so each buffer lies within its operand or within this worker's scratch.
        // The builder has checked that a step's outputs are apart from its other buffers, and that a tile writes only
        // its own part of an operand, and never an input of the call. The views that are lent have been written.
        let (outputs, inputs, workspace) = unsafe {
            for (output, placed @ Placed { dtype, sizes, strides, .. }) in outputs.iter_mut().zip(written) {
                output.write(ViewMut::from_raw_parts(address(placed), *dtype, sizes, strides));
            }
            for (input, placed @ Placed { dtype, sizes, strides, .. }) in inputs.iter_mut().zip(read) {
                input.write(View::from_raw_parts(address(placed), *dtype, sizes, strides));
            }
            let workspace =
                std::slice::from_raw_parts_mut(scratch.wrapping_add(stage.buffer_bytes), stage.workspace_bytes);
            (outputs[..written.len()].assume_init_mut(), inputs[..read.len()].assume_init_ref(), workspace)
        };
        #[cfg(test)]
        super::tests::record_run(step.kernel.name);
        let (isa, settings, windows) = (self.plan.request.isa, &step.settings, &binding.windows);
        (step.function)(Call { isa, settings, windows, outputs, inputs, workspace, memo })
    }
}
