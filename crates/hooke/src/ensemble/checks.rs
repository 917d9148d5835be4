//! What is found out about the members before any runs: that one is possible, and which is largest.

use super::Ensemble;
use crate::SceneError;
use crate::scene::axis::spread_over;
use crate::scene::size::Need;

/// So many of each key's values are checked for their size.
const VALUES_CHECKED: usize = 64;
/// So many members are tried in search of a possible one.
const MEMBERS_TRIED: u64 = 10_000;
/// A member with more numbers takes too long to build just for a check, beside a shard that may
/// have only one to run. It is checked around the model as written, and only at the ends of each
/// key.
pub const MOST_NUMBERS_BUILT: usize = 3000;

impl Ensemble {
    /// The largest member has each key at the value that makes the first possible member largest.
    pub(super) fn find_largest(&self) -> Result<(u64, Need), SceneError> {
        let (first, need) = self.find_possible()?;
        let (mut joined, mut largest) = (first, (first, need));
        let checked = VALUES_CHECKED * usize::from(need.numbers <= MOST_NUMBERS_BUILT);
        for axis in self.axes() {
            let check = |place: u64| {
                let need = self.check_member(axis.moved(first, place)).ok()?;
                Some((place, need))
            };
            let mut greatest = axis.places_from_the_largest().take(MEMBERS_TRIED as usize);
            let places = (0..axis.count).take(checked).chain([axis.count - 1]);
            let mut most = need.numbers;
            for (place, own) in places.filter_map(check).chain(greatest.find_map(check)) {
                if own.numbers > most {
                    (joined, most) = (axis.moved(joined, place), own.numbers);
                }
                if own.numbers > largest.1.numbers {
                    largest = (axis.moved(first, place), own);
                }
            }
        }
        let (member, need) = self
            .check_member(joined)
            .map_or(largest, |need| (joined, need));
        let mut draft = self.draft.clone();
        self.set_values(&mut draft, member)?;
        draft
            .check_size()
            .map_err(|error| self.blame(error, member))?;
        Ok((member, need))
    }

    fn find_possible(&self) -> Result<(u64, Need), SceneError> {
        let check = |member: u64| Ok((member, self.check_member(member)?));
        check(0).or_else(|error: SceneError| {
            let mut others = spread_over(self.count(), MEMBERS_TRIED).skip(1);
            others.find_map(|member| check(member).ok()).ok_or(error)
        })
    }

    fn check_member(&self, member: u64) -> Result<Need, SceneError> {
        let (mut draft, own) = (self.draft.clone(), self.scene.general_need());
        let checked = self.set_values(&mut draft, member).and_then(|()| {
            let known = draft.need()?;
            match known.unwrap_or(own) {
                need if need.numbers <= MOST_NUMBERS_BUILT => {
                    Ok(known.unwrap_or(draft.check_quietly(None)?.general_need()))
                }
                need if need.numbers == own.numbers => {
                    draft.check_around(&self.scene).map(|_| need)
                }
                need => Ok(need),
            }
        });
        checked.map_err(|error| self.blame(error, member))
    }
}
