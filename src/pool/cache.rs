//! Each thread keeps the plans of its latest calls: checking and planning a small call take longer than its arithmetic.

use std::cell::RefCell;
use std::rc::Rc;

use super::execute::Outcome;
use super::plan::{OperandLayout, Operation, Plan, Request};
use super::shape::{CallerSizes, FlatAxis, Geometry, Window};
use crate::element::Dtype;
use crate::error::{Result, refuse};
use crate::layout::PerAxis;
use crate::parallel::Execution;
use crate::simd::Isa;
use crate::storage::Scratch;
use crate::sys::{Caches, Exception};
use crate::tensor::{Input, Output, View, ViewMut, borrow};

/// Enough for the pooling layers of a large network, forward and backward.
const KEPT_PLANS: usize = 64;
const KEPT_SCRATCH_BYTES: usize = 24 << 10;

thread_local! {
    static CACHE: RefCell<Cache> = const { RefCell::new(Cache { entries: Vec::new(), latest: 0 }) };
}

struct Cache {
    entries: Vec<Rc<KeptPlan>>,
    /// A search starts here, so that it is short both for a repeated call and for a repeated series of them.
    latest: usize,
}

struct KeptPlan {
    checked: Checked,
    plan: Plan,
    /// For a small call, which notices the time that it takes to find some.
    scratch: RefCell<Option<Scratch>>,
}

/// The arguments that a geometry was made from.
#[derive(Clone, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "nearly all are of the large kind")]
pub enum Arguments {
    General(Window, PerAxis),
    /// The batches, the channels and the axes.
    Flat((i32, i32, [Option<FlatAxis>; 3])),
    /// Any others, which are checked at each call.
    Other,
}

/// A call's windows.
#[derive(Clone)]
pub struct Checked {
    arguments: Arguments,
    pub geometry: Geometry,
    pub input_sizes: CallerSizes,
    pub output_sizes: CallerSizes,
}

impl Checked {
    pub fn new(arguments: Arguments, geometry: Geometry) -> Checked {
        let [input_sizes, output_sizes] =
            [geometry.input_sizes(), geometry.output_sizes()].map(|sizes| geometry.for_caller(sizes));
        Checked { arguments, geometry, input_sizes, output_sizes }
    }
}

/// Checked windows, ready for operands.
pub struct Pooling<'a> {
    pub checked: &'a Checked,
    /// A plan for the same windows, which is likely to fit.
    likely: Option<&'a KeptPlan>,
}

/// The entry is shared, not borrowed: while it is in use a deleter may call the library again.
#[inline]
fn find(matches: impl Fn(&KeptPlan) -> bool) -> Option<Rc<KeptPlan>> {
    let search = |cache: &RefCell<Cache>| {
        let Cache { entries, latest } = &mut *cache.borrow_mut();
        *latest = (*latest..entries.len()).chain(0..*latest).find(|&place| matches(&entries[place]))?;
        Some(entries[*latest].clone())
    };
    // A thread that is ending has no cache.
    CACHE.try_with(search).ok().flatten()
}

fn insert(entry: Rc<KeptPlan>) {
    _ = CACHE.try_with(|cache| {
        let Cache { entries, latest } = &mut *cache.borrow_mut();
        if entries.len() < KEPT_PLANS {
            entries.push(entry);
            *latest = entries.len() - 1;
        } else {
            // Were the oldest replaced, a series of calls that is a little too long would never find a plan. The plan
            // before the latest is the one that such a series needs last.
            *latest = (*latest + KEPT_PLANS - 1) % KEPT_PLANS;
            entries[*latest] = entry;
        }
    });
}

#[cfg(test)]
pub fn clear() {
    CACHE.set(Cache { entries: Vec::new(), latest: 0 });
}

/// Runs `body` on the windows of a kept plan whose arguments `match`, or else on those that `check` gives.
#[inline(always)]
pub fn with_windows(
    matches: impl Fn(&Arguments) -> bool,
    check: impl FnOnce() -> Result<Checked>,
    body: impl FnOnce(&Pooling) -> Result<()>,
) -> Result<()> {
    let (entry, checked) = (find(|entry| matches(&entry.checked.arguments)), &mut None);
    body(&match &entry {
        Some(entry) => Pooling { checked: &entry.checked, likely: Some(entry) },
        None => Pooling { checked: checked.insert(check()?), likely: None },
    })
}

/// A forward `operation` with no indices, on views that fit the `geometry`.
pub fn forward(
    execution: Execution,
    geometry: &Geometry,
    operation: Operation,
    output: ViewMut,
    input: View,
) -> Result<()> {
    let checked = &Checked::new(Arguments::Other, geometry.clone());
    Pooling { checked, likely: None }.run(execution, operation, &mut [output], &[input])
}

/// The plan of a call like [`forward`], for one who runs it on a single thread and lends it scratch.
pub struct Prepared(Rc<KeptPlan>);

impl Prepared {
    /// `layouts` has the sizes and the strides of the output, and those of the input.
    pub fn new(isa: Isa, geometry: Geometry, operation: Operation, dtype: Dtype, layouts: [[&[usize]; 2]; 2]) -> Self {
        let fits = |KeptPlan { plan: Plan { request, .. }, .. }: &KeptPlan| {
            (request.operation, request.isa) == (operation, isa)
                && request
                    .operands
                    .iter()
                    .zip(layouts)
                    .all(|(operand, [sizes, strides])| operand.is(dtype, sizes, strides))
                && request.geometry == geometry
        };
        Prepared(find(fits).unwrap_or_else(|| {
            let operands = layouts.map(|[sizes, strides]| OperandLayout::new(dtype, sizes, strides));
            keep_plan(isa, Checked::new(Arguments::Other, geometry), operation, operands.into())
        }))
    }

    pub fn scratch_bytes(&self) -> usize {
        self.0.plan.scratch_bytes
    }

    /// The operands lie as those that it was made for.
    pub fn run(&self, scratch: &mut [u8], output: ViewMut, input: View) -> Result<()> {
        let (plan, outputs) = (&self.0.plan, &mut [output]);
        let execution = Execution { isa: plan.request.isa, threads: 1 };
        match plan.execute(execution, Some(scratch), outputs, &[input])? {
            Outcome::Done => Ok(()),
            Outcome::DoesNotFit => panic!("the plan is for other operands"),
            Outcome::Rejected(value) => after_rejection(&plan.request, value, execution, outputs, &[input]),
        }
    }
}

impl Pooling<'_> {
    /// [`Self::run`] on tensors.
    ///
    /// # Safety
    /// As for [`borrow`].
    #[inline(always)]
    #[expect(unsafe_code, reason = "it borrows handles that C shares")]
    pub unsafe fn run_on_tensors<const O: usize, const I: usize>(
        &self,
        execution: Execution,
        operation: Operation,
        outputs: [Output; O],
        inputs: [Input; I],
    ) -> Result<()> {
        // SAFETY: the contracts are the same, and a plan reaches the elements through its views alone.
        unsafe {
            borrow(execution, outputs, inputs, |mut outputs, inputs| {
                self.run(execution, operation, &mut outputs, &inputs)
            })
        }
    }

    /// The operands are those that [`Operation`] lists. If it fails, it has written nothing.
    #[inline]
    pub fn run(
        &self,
        execution: Execution,
        operation: Operation,
        outputs: &mut [ViewMut],
        inputs: &[View],
    ) -> Result<()> {
        let is_for_this = |KeptPlan { plan, .. }: &&KeptPlan| {
            plan.request.operation == operation && plan.request.isa == execution.isa
        };
        let (mut likely, mut entry) = (self.likely.filter(is_for_this), None);
        // At most two turns: the likely plan, and then one that fits.
        loop {
            let KeptPlan { plan, scratch, .. } = match likely.take() {
                Some(likely) => likely,
                None => entry.insert(self.plan(execution, operation, outputs, inputs)),
            };
            match plan.execute(execution, scratch.borrow_mut().as_mut().map(Scratch::slice_mut), outputs, inputs)? {
                Outcome::Done => return Ok(()),
                Outcome::DoesNotFit => {}
                Outcome::Rejected(value) => return after_rejection(&plan.request, value, execution, outputs, inputs),
            }
        }
    }

    /// A kept plan that fits, or else a new one.
    #[inline(never)]
    fn plan(&self, execution: Execution, operation: Operation, outputs: &[ViewMut], inputs: &[View]) -> Rc<KeptPlan> {
        let fits = |KeptPlan { checked, plan, .. }: &KeptPlan| {
            let has_windows =
                || checked.geometry == self.checked.geometry && checked.arguments == self.checked.arguments;
            (plan.request.operation, plan.request.isa) == (operation, execution.isa)
                && plan.fits(outputs, inputs)
                && has_windows()
        };
        if let Some(entry) = find(fits) {
            return entry;
        }
        let views = outputs.iter().map(ViewMut::as_view).chain(inputs.iter().copied());
        let operands = views.map(|view| OperandLayout::new(view.dtype(), view.sizes(), view.strides())).collect();
        keep_plan(execution.isa, self.checked.clone(), operation, operands)
    }
}

fn keep_plan(isa: Isa, checked: Checked, operation: Operation, operands: Vec<OperandLayout>) -> Rc<KeptPlan> {
    let request = Request {
        isa,
        operation,
        geometry: checked.geometry.clone(),
        operands,
        has_exception_flags: Exception::are_recorded(),
        caches: Caches::detect(),
        is_general: false,
    };
    #[cfg(test)]
    let request = super::tests::overridden(request);
    let plan = Plan::new(request);
    let is_small = !plan.has_several_tiles && (1..=KEPT_SCRATCH_BYTES).contains(&plan.scratch_bytes);
    let scratch = RefCell::new(is_small.then(|| Scratch::new(plan.scratch_bytes).ok()).flatten());
    let entry = Rc::new(KeptPlan { checked, plan, scratch });
    insert(entry.clone());
    entry
}

/// Refuses the index that a plan has rejected. Any other `value` is rare but valid, and gets the general plan.
#[cold]
fn after_rejection(
    request: &Request,
    value: i64,
    execution: Execution,
    outputs: &mut [ViewMut],
    inputs: &[View],
) -> Result<()> {
    let (geometry, indices) = (&request.geometry, request.operands.get(2).map(|third| third.dtype));
    let (taps, count) = (geometry.kernel_taps(), geometry.index_count());
    match indices {
        Some(Dtype::Uint8) if value < taps => {
            refuse!(Range, "indices holds tap {value} for a window in which that tap is padding")
        }
        Some(Dtype::Uint8) => refuse!(Range, "indices holds tap {value}, but the kernel has taps 0 to {}", taps - 1),
        Some(Dtype::Int64) if value as usize >= count => {
            let what = if geometry.index_order.whole_tensor { "the whole tensor" } else { "a channel's plane" };
            refuse!(Range, "indices holds {value}, but {what} has {count} elements, and only -1 means none")
        }
        _ => assert!(!request.is_general, "the general plan rejects only bad indices"),
    }
    let plan = Plan::new(Request { is_general: true, ..request.clone() });
    match plan.execute(execution, None, outputs, inputs)? {
        Outcome::Done => Ok(()),
        Outcome::DoesNotFit => unreachable!("the operands are the same"),
        Outcome::Rejected(value) => after_rejection(&plan.request, value, execution, outputs, inputs),
    }
}
