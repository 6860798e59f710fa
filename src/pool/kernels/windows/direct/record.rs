//! The sweeps of a small tile, kept from one call to the next: working them out takes longer than running them.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::super::entry::Slot;
use super::boxes::{Boxes, LoopNest, Sweep, Tap};
use super::columns::Column;
use crate::simd::{Lane, Simd};

const MOST_BYTES: usize = 32 << 10;

struct Record<S: Simd, T: Lane> {
    columns: Vec<Column<S, T>>,
    taps: Vec<Tap<S, T>>,
    /// Each with the number of its column, and its range of the taps.
    sweeps: Vec<(usize, Range<usize>, LoopNest)>,
}

impl<S: Simd, T: Lane> Record<S, T> {
    /// `None` if there is no room for it.
    fn add(mut self, Sweep { column, taps, nest }: Sweep<S, T>) -> Option<Self> {
        let is_new_column = self.columns.last().is_none_or(|last| last.starts[1] != column.starts[1]);
        if is_new_column {
            self.columns.try_reserve(1).ok()?;
            self.columns.push(*column);
        }
        let start = self.taps.len();
        self.taps.try_reserve(taps.len()).and(self.sweeps.try_reserve(1)).ok()?;
        self.taps.extend_from_slice(taps);
        self.sweeps.push((self.columns.len() - 1, start..self.taps.len(), *nest));
        let bytes = size_of_val(&self.columns[..]) + size_of_val(&self.taps[..]) + size_of_val(&self.sweeps[..]);
        (bytes <= MOST_BYTES).then_some(self)
    }
}

impl Boxes<'_> {
    /// As [`Self::for_each`], from the record in `slot` if there is one.
    #[inline(never)]
    pub fn for_each_recorded<S: Simd, T: Lane>(
        &self,
        simd: S,
        room: &mut [MaybeUninit<Tap<S, T>>],
        slot: Option<&Slot>,
        visit: &dyn Fn(Sweep<S, T>),
    ) {
        if let Some(Record { columns, taps, sweeps }) = slot.and_then(|slot| slot.get()?.downcast_ref()) {
            for (column, range, nest) in sweeps {
                visit(Sweep { column: &columns[*column], taps: &taps[range.clone()], nest });
            }
            return;
        }
        let slot = slot.filter(|slot| slot.get().is_none());
        let mut record = slot.map(|_| Record { columns: Vec::new(), taps: Vec::new(), sweeps: Vec::new() });
        self.for_each(simd, room, &mut |sweep| {
            if record.is_some() {
                record = record.take().and_then(|record| record.add(sweep));
            }
            visit(sweep)
        });
        // Anything but a record says that there is no room for one.
        slot.map(|slot| slot.get_or_init(|| record.map_or(Box::new(()), |record| Box::new(record))));
    }
}
