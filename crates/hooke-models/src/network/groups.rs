//! Two ways to keep sets of numbers, for walking a network.

/// Disjoint sets that can be joined (union-find).
pub struct Groups(Vec<u32>);

impl Groups {
    pub fn new(count: usize) -> Self {
        Self((0..count as u32).collect())
    }

    /// The least member of its set.
    pub fn root(&mut self, mut member: u32) -> u32 {
        while self.0[member as usize] != member {
            self.0[member as usize] = self.0[self.0[member as usize] as usize];
            member = self.0[member as usize];
        }
        member
    }

    /// Returns whether they were apart.
    pub fn join(&mut self, a: u32, b: u32) -> bool {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b) as usize] = a.min(b);
        a != b
    }
}

/// Many short lists, end to end.
#[derive(Default)]
pub struct Lists {
    ends: Vec<u32>,
    items: Vec<u32>,
}

impl Lists {
    /// For each number below `count`, which of the lists hold it.
    pub fn inverse_of<'a>(count: usize, lists: impl Iterator<Item = &'a [u32]> + Clone) -> Self {
        let (mut ends, mut total) = (vec![0; count], 0);
        (lists.clone().flatten()).for_each(|&item| ends[item as usize] += 1);
        // Each holds its list's start, until the items are placed.
        for end in &mut ends {
            total += std::mem::replace(end, total);
        }
        let mut items = vec![0; total as usize];
        for (list, index) in lists.zip(0..) {
            for &item in list {
                items[ends[item as usize] as usize] = index;
                ends[item as usize] += 1;
            }
        }
        Self { ends, items }
    }

    /// Adds a list, without its repetitions.
    pub fn push_distinct(&mut self, list: impl Iterator<Item = u32>) {
        let start = self.items.len();
        for item in list {
            if !self.items[start..].contains(&item) {
                self.items.push(item);
            }
        }
        self.ends.push(self.items.len() as u32);
    }

    #[inline]
    pub fn of(&self, index: usize) -> &[u32] {
        let start = index.checked_sub(1).map_or(0, |last| self.ends[last]);
        &self.items[start as usize..self.ends[index] as usize]
    }
}
