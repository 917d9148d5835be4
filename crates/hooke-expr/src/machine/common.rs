//! What the scalar and the vector code both need of a trace.

use std::collections::HashSet;

use crate::trace::{Call, Node, Slot};
use crate::{Functions, Trace};

/// The slices that machine code is given. It only reads the first two.
pub const SLICES: usize = 4;

impl Call {
    /// The second result means something only for `Sines`.
    #[inline(always)]
    pub fn apply<N: Copy>(&self, functions: &mut impl Functions<N>, a: N, b: N) -> (N, N) {
        match self {
            Self::Sines => functions.sines(a),
            Self::Unary(function) => (functions.unary(*function, a), a),
            Self::Binary(function) => (functions.binary(*function, a, b), a),
            Self::Table(table, lookup) => (functions.look_up(table, *lookup, a), a),
        }
    }
}

impl Node {
    pub fn with_operands(self, new: impl Fn(usize) -> usize) -> Self {
        match self {
            Self::Constant(_) | Self::Argument | Self::Load(_) => self,
            Self::Unary(function, a) => Self::Unary(function, new(a)),
            Self::Binary(function, a, b) => Self::Binary(function, new(a), new(b)),
            Self::MultiplyAdd(a, b, c) => Self::MultiplyAdd(new(a), new(b), new(c)),
            Self::Call(call, a, b) => Self::Call(call, new(a), new(b)),
            Self::Cosine(a) => Self::Cosine(new(a)),
            Self::Sixteenths(a) => Self::Sixteenths(new(a)),
        }
    }
}

impl Trace {
    /// Whether each node is needed, and the stores in the order of their nodes.
    pub(crate) fn needed(&self, takes_offers: bool) -> (Vec<bool>, Vec<(usize, Slot)>) {
        let (mut stores, mut is_stored) = (self.stores.clone(), vec![false; self.nodes.len()]);
        stores.iter().for_each(|store| is_stored[store.0] = true);
        let mut is_needed = is_stored.clone();
        for (place, node) in self.nodes.iter().enumerate().rev() {
            if is_needed[place] {
                node.operands()
                    .for_each(|operand| is_needed[operand] = true);
            }
        }
        let taken: HashSet<Slot> = stores.iter().map(|store| store.1).collect();
        stores.extend(self.offers.iter().filter(|&&(place, slot)| {
            let is_of_no_use = matches!(self.nodes[place], Node::Constant(_) | Node::Load(_))
                || taken.contains(&slot);
            takes_offers
                && is_needed[place]
                && !is_of_no_use
                && !std::mem::replace(&mut is_stored[place], true)
        }));
        assert!(
            stores
                .iter()
                .all(|(_, slot)| (2..SLICES).contains(&slot.slice))
        );
        stores.sort_by_key(|store| store.0);
        (is_needed, stores)
    }
}
