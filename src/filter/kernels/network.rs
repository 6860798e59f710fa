//! Batcher's odd-even sorting networks, for any number of wires.

/// Comparators, in order. Each leaves the lesser value on its first wire.
pub struct Network<const MOST: usize> {
    pairs: [[u8; 2]; MOST],
    length: usize,
}

impl<const MOST: usize> Network<MOST> {
    /// Panics if it takes more than `MOST` comparators.
    pub const fn sorting(wires: usize) -> Self {
        let (mut network, mut run) = (Network { pairs: [[0; 2]; MOST], length: 0 }, 1);
        while run < wires {
            network.merge_runs(run, 0, wires);
            run *= 2;
        }
        network
    }

    /// Of two sorted runs of `length` wires each.
    pub const fn merging(length: usize) -> Self {
        let (mut network, run) = (Network { pairs: [[0; 2]; MOST], length: 0 }, length.next_power_of_two());
        network.merge_runs(run, run - length, run + length);
        network
    }

    /// Merges each pair of sorted runs, whose length is a power of two. Only the wires from `first` up to `end` exist:
    /// those below stand for the least value and those above for the greatest, which no comparator would move.
    const fn merge_runs(&mut self, run: usize, first: usize, end: usize) {
        let mut gap = run;
        while gap > 0 {
            let mut wire = first;
            while wire + gap < end {
                if (wire & gap == 0) == (gap == run) && wire ^ (wire + gap) < 2 * run {
                    self.pairs[self.length] = [(wire - first) as u8, (wire + gap - first) as u8];
                    self.length += 1;
                }
                wire += 1;
            }
            gap /= 2;
        }
    }

    pub const fn pairs(&self) -> &[[u8; 2]] {
        self.pairs.split_at(self.length).0
    }
}
