//! Random sequences of C calls against the model. With so few handles, one is often passed twice.

use std::ptr::{null, null_mut};

use fastrand::Rng;
use ndpool::ffi::constants::{NDPOOL_FLOAT64, NDPOOL_INT64, NDPOOL_OK};
use ndpool::ffi::{ndpool_state, ndpool_status, ndpool_storage, ndpool_tensor};
use ndpool::ffi::{storage::*, tensor_new::*, tensor_query::*, tensor_resize::*, tensor_values::*, tensor_views::*};

use crate::model::{Model, indices};

const HANDLES: usize = 3;
const S: *mut ndpool_state = null_mut();

struct World {
    rng: Rng,
    handles: [*mut ndpool_tensor; HANDLES],
    models: [Model; HANDLES],
    storages: Vec<Vec<f64>>,
}

/// A call's status, and what the model says that its destination becomes.
type Step = (ndpool_status, Option<Model>);

/// Runs `body` with `sizes` in an int64 storage.
fn with_list<R>(sizes: &[usize], body: impl FnOnce(*mut ndpool_storage) -> R) -> R {
    // SAFETY: the storage borrows the slice, is only read, and is freed here.
    unsafe {
        let list = storage_new_with_data(S, NDPOOL_INT64, sizes.as_ptr() as _, sizes.len() as i64, None, null_mut());
        let result = body(list);
        storage_release(list);
        result
    }
}

#[allow(unsafe_op_in_unsafe_fn, reason = "every method needs only that the handles are live and this thread's")]
impl World {
    fn is_whole(&self, model: &Model) -> bool {
        model.end() <= model.storage.map_or(0, |storage| self.storages[storage].len())
    }

    fn values(&self, model: &Model) -> Vec<f64> {
        model.places.iter().map(|&place| self.storages[model.storage.unwrap()][place]).collect()
    }

    fn random_sizes(&mut self) -> Vec<usize> {
        (0..self.rng.usize(1..=3)).map(|_| [0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 6][self.rng.usize(..14)]).collect()
    }

    /// Random sizes that hold `count` elements.
    fn factors(&mut self, mut count: usize) -> Vec<usize> {
        let mut sizes = Vec::new();
        for _ in 0..self.rng.usize(0..=3) {
            let factor =
                self.rng.choice((1..=6).filter(|&factor| count.is_multiple_of(factor)).collect::<Vec<_>>()).unwrap();
            sizes.push(factor);
            count /= factor;
        }
        [sizes, vec![count]].concat()
    }

    /// Moves a new handle's view into handle `to`.
    unsafe fn adopt(&self, to: usize, new: *mut ndpool_tensor) -> ndpool_status {
        let status = if new.is_null() { -1 } else { tensor_set(S, self.handles[to], new) };
        tensor_release(new);
        status
    }

    unsafe fn change_view(&mut self, to: usize, from: usize) -> Step {
        let (tensor, source, model) = (self.handles[to], self.handles[from], self.models[from].clone());
        let src = if to == from && self.rng.bool() { null() } else { source };
        let [axis, other] = [(); 2].map(|()| self.rng.i32(-1..=model.sizes.len() as i32));
        let [first, size] = [self.rng.i64(-1..3), self.rng.i64(-1..4)];
        let (status, view) = match self.rng.u8(..10) {
            0 => (tensor_set(S, tensor, src), Some(model)),
            1 | 2 => (tensor_narrow(S, tensor, src, axis, first, size), model.narrow(axis, first, size)),
            3 => (tensor_select(S, tensor, src, axis, first), model.select(axis, first)),
            4 => (tensor_transpose(S, tensor, src, axis, other), model.transpose(axis, other)),
            5 => (tensor_unfold(S, tensor, src, axis, size, first), model.unfold(axis, size, first)),
            6 if self.rng.bool() => (tensor_squeeze(S, tensor, src), model.squeeze()),
            6 => (tensor_unsqueeze1d(S, tensor, src, axis), model.unsqueeze(axis)),
            7 => {
                let sizes = self.random_sizes();
                (with_list(&sizes, |list| tensor_expand(S, tensor, src, list)), model.expand(&sizes))
            }
            _ => {
                let sizes = self.factors(model.places.len() + usize::from(size < 0));
                (self.adopt(to, with_list(&sizes, |list| tensor_new_view(S, source, list))), model.view(&sizes))
            }
        };
        (status, view.filter(|view| self.is_whole(view)))
    }

    unsafe fn resize(&mut self, to: usize, from: usize) -> Step {
        let (tensor, mut model) = (self.handles[to], self.models[to].clone());
        // With as many elements as another handle, a copy between the two can succeed.
        let sizes = if self.rng.bool() { self.random_sizes() } else { self.factors(self.models[from].places.len()) };
        let offset = model.places.first().copied().unwrap_or(tensor_storage_offset(S, tensor) as usize);
        if sizes != model.sizes {
            (model.places, model.sizes) = ((offset..).take(sizes.iter().product()).collect(), sizes.clone());
        }
        if model.storage.is_none() {
            model.storage = Some(self.storages.len());
            self.storages.push(Vec::new());
        }
        let storage = &mut self.storages[model.storage.unwrap()];
        storage.resize(storage.len().max(model.end()), 0.0);
        (with_list(&sizes, |list| tensor_resize(S, tensor, list, null())), Some(model))
    }

    unsafe fn clone_into(&mut self, to: usize, from: usize) -> Step {
        let model = self.models[from].clone();
        let clone = self.is_whole(&model).then(|| {
            self.storages.push(self.values(&model));
            Model { storage: Some(self.storages.len() - 1), places: (0..model.places.len()).collect(), ..model }
        });
        (self.adopt(to, tensor_new_clone(S, self.handles[from])), clone)
    }

    unsafe fn write(&mut self, to: usize, from: usize) -> Step {
        let (target, source, value) = (self.models[to].clone(), &self.models[from], self.rng.f64());
        let (status, values) = if self.rng.u8(..4) == 0 {
            (tensor_fill(S, self.handles[to], value), Some(vec![value; target.places.len()]))
        } else {
            (tensor_copy(S, self.handles[to], self.handles[from]), self.is_whole(source).then(|| self.values(source)))
        };
        let is_writable = self.is_whole(&target) && !target.repeats_a_place();
        let Some(values) = values.filter(|values| is_writable && values.len() == target.places.len()) else {
            return (status, None);
        };
        target
            .places
            .iter()
            .zip(values)
            .for_each(|(&place, value)| self.storages[target.storage.unwrap()][place] = value);
        (status, Some(target))
    }

    /// Gives the storage distinct values, and now and then another size.
    unsafe fn stir_storage(&mut self, to: usize) -> Step {
        let (storage, model) = (tensor_storage(S, self.handles[to]), self.models[to].clone());
        let Some(values) = model.storage.map(|number| &mut self.storages[number]) else {
            return (storage_resize(S, storage, 1), None);
        };
        let size = if self.rng.u8(..4) == 0 { self.rng.usize(..values.len() + 4) } else { values.len() };
        let status = storage_resize(S, storage, size as i64);
        values.iter_mut().for_each(|value| *value = self.rng.f64());
        values
            .iter()
            .take(size)
            .zip(0..)
            .for_each(|(&value, index)| assert_eq!(storage_set(S, storage, index, value), NDPOOL_OK));
        values.resize(size, 0.0);
        (status, Some(model))
    }

    unsafe fn agrees(&self, handle: usize) -> bool {
        let (tensor, model) = (self.handles[handle], &self.models[handle]);
        let sizes = (0..tensor_n_dimension(S, tensor)).map(|axis| tensor_size(S, tensor, axis) as usize);
        let element = |index: Vec<usize>| {
            let mut value = 0.0;
            (tensor_get_element(S, tensor, index.as_ptr().cast(), (&raw mut value).cast()) == NDPOOL_OK)
                .then_some(value)
        };
        sizes.eq(model.sizes.iter().copied())
            && tensor_n_element(S, tensor) == model.places.len() as i64
            && tensor_is_contiguous(S, tensor) == i32::from(model.is_contiguous())
            && storage_size(S, tensor_storage(S, tensor))
                == model.storage.map_or(-1, |number| self.storages[number].len() as i64)
            && indices(&model.sizes).into_iter().map(element).collect::<Option<Vec<f64>>>()
                == self.is_whole(model).then(|| self.values(model))
    }
}

#[test]
fn the_library_does_what_the_model_does() {
    let mut outcomes = [0; 2];
    for seed in 0..1500 {
        // SAFETY: the handles are this thread's, and live until the end of the sequence.
        unsafe {
            let handles = [(); HANDLES].map(|()| tensor_new(S, NDPOOL_FLOAT64));
            let mut world = World { rng: Rng::with_seed(seed), handles, models: Default::default(), storages: vec![] };
            for step in 0..80 {
                let (to, from) = (world.rng.usize(..HANDLES), world.rng.usize(..HANDLES));
                let (status, model) = match world.rng.u8(..20) {
                    0..11 => world.change_view(to, from),
                    11..13 => world.resize(to, from),
                    13 => world.clone_into(to, from),
                    14..18 => world.write(to, from),
                    _ => world.stir_storage(to),
                };
                assert_eq!(status == NDPOOL_OK, model.is_some(), "seed {seed}, step {step}: {:?}", world.models);
                outcomes[usize::from(model.is_some())] += 1;
                if let Some(model) = model {
                    world.models[to] = model;
                }
                assert!(
                    (0..HANDLES).all(|handle| world.agrees(handle)),
                    "seed {seed}, step {step}: {:?}",
                    world.models
                );
            }
            handles.into_iter().for_each(|tensor| tensor_release(tensor));
        }
    }
    assert!(outcomes.iter().all(|&count| count > 20_000), "refused and accepted: {outcomes:?}");
}
