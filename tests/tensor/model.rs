//! A plain model of tensors: a view is the list of the places of its elements, and each function works index by index.
//!
//! A function gives `None` where the library must refuse.

#[derive(Clone, Debug, Default)]
pub struct Model {
    /// The number of a storage.
    pub storage: Option<usize>,
    pub sizes: Vec<usize>,
    /// In row-major order.
    pub places: Vec<usize>,
}

fn within(value: i64, end: usize) -> Option<usize> {
    usize::try_from(value).ok().filter(|&value| value < end)
}

/// Every index into `sizes`, in row-major order.
pub fn indices(sizes: &[usize]) -> Vec<Vec<usize>> {
    let start = if sizes.is_empty() { vec![] } else { vec![vec![]] };
    sizes.iter().fold(start, |heads, &size| {
        heads.iter().flat_map(|head| (0..size).map(move |last| [&head[..], &[last]].concat())).collect()
    })
}

impl Model {
    /// The storage must be at least this long.
    pub fn end(&self) -> usize {
        self.places.iter().max().map_or(0, |last| last + 1)
    }

    pub fn is_contiguous(&self) -> bool {
        self.places.windows(2).all(|pair| pair[1] == pair[0] + 1)
    }

    pub fn repeats_a_place(&self) -> bool {
        self.places.iter().collect::<std::collections::HashSet<_>>().len() < self.places.len()
    }

    /// The view whose element at each index is ours at the index that `to_ours` makes of it.
    fn gather(&self, sizes: Vec<usize>, to_ours: impl Fn(&mut Vec<usize>)) -> Option<Model> {
        let place = |mut index: Vec<usize>| {
            to_ours(&mut index);
            self.places[index.iter().zip(&self.sizes).fold(0, |number, (index, size)| number * size + index)]
        };
        let places = indices(&sizes).into_iter().map(place).collect();
        (sizes.len() <= 16).then_some(Model { storage: self.storage, sizes, places })
    }

    fn axis(&self, axis: i32) -> Option<usize> {
        within(axis.into(), self.sizes.len())
    }

    pub fn narrow(&self, axis: i32, first: i64, size: i64) -> Option<Model> {
        let (axis, mut sizes) = (self.axis(axis)?, self.sizes.clone());
        let first = within(first, sizes[axis] + 1)?;
        sizes[axis] = within(size, sizes[axis] - first + 1)?;
        self.gather(sizes, |index| index[axis] += first)
    }

    pub fn select(&self, axis: i32, chosen: i64) -> Option<Model> {
        let (axis, mut sizes) = (self.axis(axis).filter(|_| self.sizes.len() > 1)?, self.sizes.clone());
        let chosen = within(chosen, sizes.remove(axis))?;
        self.gather(sizes, |index| index.insert(axis, chosen))
    }

    pub fn transpose(&self, first: i32, second: i32) -> Option<Model> {
        let (first, second, mut sizes) = (self.axis(first)?, self.axis(second)?, self.sizes.clone());
        sizes.swap(first, second);
        self.gather(sizes, |index| index.swap(first, second))
    }

    pub fn unfold(&self, axis: i32, size: i64, step: i64) -> Option<Model> {
        let (axis, mut sizes) = (self.axis(axis).filter(|_| step > 0)?, self.sizes.clone());
        let size = within(size, sizes[axis] + 1)?;
        sizes[axis] = (0..=sizes[axis] - size).step_by(step as usize).count();
        sizes.push(size);
        self.gather(sizes, |index| index[axis] = index[axis] * step as usize + index.pop().unwrap())
    }

    pub fn squeeze(&self) -> Option<Model> {
        let mut sizes = self.sizes.clone();
        sizes.retain(|&size| size != 1);
        Some(Model { sizes: if self.places.len() == 1 { vec![1] } else { sizes }, ..self.clone() })
    }

    pub fn unsqueeze(&self, axis: i32) -> Option<Model> {
        let mut sizes = self.sizes.clone();
        let axis = within(axis.into(), sizes.len() + 1).filter(|_| !sizes.is_empty())?;
        sizes.insert(axis, 1);
        self.gather(sizes, |index| _ = index.remove(axis))
    }

    pub fn expand(&self, sizes: &[usize]) -> Option<Model> {
        let added = sizes.len().checked_sub(self.sizes.len()).filter(|_| !self.sizes.is_empty())?;
        self.sizes.iter().zip(&sizes[added..]).all(|(own, new)| own == new || *own == 1).then_some(())?;
        self.gather(sizes.into(), |index| {
            *index = index[added..].iter().zip(&self.sizes).map(|(index, size)| index % size).collect();
        })
    }

    /// Possible when some strides give the same places.
    pub fn view(&self, sizes: &[usize]) -> Option<Model> {
        let all = indices(sizes);
        (all.len() == self.places.len()).then_some(())?;
        let step =
            |axis: usize| self.places[sizes[axis + 1..].iter().product::<usize>()] as isize - self.places[0] as isize;
        let is_strided = |(index, &place): (&Vec<usize>, &usize)| {
            let moves = index.iter().enumerate().filter(|(_, steps)| **steps > 0);
            place as isize
                == self.places[0] as isize + moves.map(|(axis, &steps)| steps as isize * step(axis)).sum::<isize>()
        };
        all.iter().zip(&self.places).all(is_strided).then(|| Model { sizes: sizes.into(), ..self.clone() })
    }
}
