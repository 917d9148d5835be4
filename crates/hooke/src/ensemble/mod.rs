//! Ensembles: one scene with some of its numbers varied.

mod lanes;
mod sweep;
#[cfg(test)]
mod tests;
mod warnings;
mod worker;

use std::ops::Range;

use hooke_schema::format::exact;
pub use warnings::SweepWarnings;
pub use worker::Outcome;

use crate::quantity::Columns;
use crate::scene::size::Need;
use crate::scene::vary::Axis;
use crate::{Draft, Scene, SceneError};

/// So many of each key's values are checked before any member runs.
const VALUES_CHECKED: u64 = 64;
/// A member with more numbers takes too long to build just for a check, beside a shard that may
/// have only one to run. It is checked around the model as written, and only at the ends of each
/// key.
const MOST_NUMBERS_BUILT: usize = 3000;

/// The members that a scene's `[[vary]]` tables make. The last key varies fastest.
///
/// ```
/// use hooke::{Draft, Ensemble};
///
/// let mut draft = Draft::open("simple-pendulum")?;
/// draft.vary("model.lengths", "0.5", "2", "4")?;
/// let ensemble = Ensemble::new(&draft)?;
/// let mut energies = Vec::new();
/// ensemble.sweep(0..ensemble.count(), |outcome| {
///     energies.push(outcome.energy);
///     Ok::<(), std::io::Error>(())
/// })?;
/// assert_eq!(energies.len(), 4);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Ensemble {
    draft: Draft,
    scene: Scene,
    /// The member with the most parts, whose names serve for all.
    largest: Scene,
    /// The memory that its run takes.
    bytes: usize,
}

impl Ensemble {
    /// A scene without `[[vary]]` has one member.
    ///
    /// # Errors
    ///
    /// If the scene is wrong, or a varied key cannot take its values.
    pub fn new(draft: &Draft) -> Result<Self, SceneError> {
        let scene = draft.check()?;
        let mut ensemble = Self {
            draft: draft.clone(),
            largest: scene.clone(),
            bytes: 0,
            scene,
        };
        let (member, need) = ensemble.find_largest()?;
        if need.numbers <= MOST_NUMBERS_BUILT
            || need.numbers != ensemble.scene.general_need().numbers
        {
            ensemble.largest = ensemble.builder().member(member)?;
        }
        Ok(Self {
            bytes: need.bytes,
            ..ensemble
        })
    }

    /// Checks some values of each key on the way. The largest member has each key at the value that
    /// makes the first member largest.
    fn find_largest(&self) -> Result<(u64, Need), SceneError> {
        let first = self.check_member(0)?;
        let (mut index, mut stride) = (0, 1);
        for axis in self.axes().iter().rev() {
            let (mut best, mut most) = (0, first.numbers);
            let checked = if most > MOST_NUMBERS_BUILT {
                0
            } else {
                VALUES_CHECKED
            };
            let greatest = Some(axis.place_of_largest());
            let greatest = greatest.filter(|&place| self.check_member(place * stride).is_ok());
            for place in (1..axis.count.min(checked))
                .chain([axis.count - 1])
                .chain(greatest)
            {
                let numbers = self.check_member(place * stride)?.numbers;
                (best, most) = if numbers > most {
                    (place, numbers)
                } else {
                    (best, most)
                };
            }
            (index, stride) = (index + best * stride, stride * axis.count);
        }
        Ok((index, self.check_member(index)?))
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

    fn blame(&self, error: SceneError, member: u64) -> SceneError {
        error.with_note(&format!(" (in the member with {})", self.describe(member)))
    }

    /// The number of members.
    pub fn count(&self) -> u64 {
        self.axes().iter().map(|axis| axis.count).product()
    }

    /// The varied keys.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.axes().iter().map(|axis| axis.key.as_str())
    }

    /// A member's value of each varied key.
    pub fn values(&self, member: u64) -> impl Iterator<Item = f64> {
        self.axes().iter().scan(self.count(), move |stride, axis| {
            *stride /= axis.count;
            Some(axis.value(member / *stride % axis.count))
        })
    }

    /// A member's scene.
    ///
    /// # Errors
    ///
    /// If its values do not go together.
    pub fn member(&self, member: u64) -> Result<Scene, SceneError> {
        let mut draft = self.draft.clone();
        self.set_values(&mut draft, member)?;
        draft.check()
    }

    /// The members of part `index`, from 0, of `parts` nearly equal ones.
    pub fn shard(&self, index: u64, parts: u64) -> Range<u64> {
        let boundary = |index: u64| {
            (u128::from(self.count()) * u128::from(index.min(parts)) / u128::from(parts.max(1)))
                as u64
        };
        boundary(index)..boundary(index.saturating_add(1))
    }

    /// The first member, and the last along each key, for their warnings and notes. Large ones have
    /// the model as written.
    pub fn extremes(&self) -> impl Iterator<Item = Scene> {
        let lasts = self.axes().iter().scan(self.count(), |stride, axis| {
            *stride /= axis.count;
            Some(*stride * (axis.count - 1))
        });
        [0].into_iter().chain(lasts).filter_map(|member| {
            let mut draft = self.draft.clone();
            self.set_values(&mut draft, member).ok()?;
            let own = self.scene.general_need().numbers;
            let numbers = draft.need().ok()?.map_or(own, |need| need.numbers);
            match numbers > MOST_NUMBERS_BUILT && numbers == own {
                true => draft.check_around(&self.scene).ok(),
                false => draft.check().ok(),
            }
        })
    }

    /// The scene as written, without the variation.
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// The names of an [`Outcome`]'s state. Where members differ in size, they are the largest
    /// one's.
    pub fn names(&self) -> impl Iterator<Item = String> + use<> {
        self.largest.names()
    }

    /// The columns of an [`Outcome::row`].
    pub fn columns(&self) -> Columns {
        self.largest.columns().at_the_end()
    }

    /// As `member`, and much quicker, without titles, warnings or views.
    ///
    /// # Errors
    ///
    /// As for `member`.
    pub fn members(&self, members: impl Iterator<Item = u64>) -> Result<Vec<Scene>, SceneError> {
        let mut builder = self.builder();
        members.map(|member| builder.member(member)).collect()
    }

    pub(crate) fn axes(&self) -> &[Axis] {
        self.scene.axes()
    }

    fn set_values(&self, draft: &mut Draft, member: u64) -> Result<(), SceneError> {
        self.keys()
            .zip(self.values(member))
            .try_for_each(|(key, value)| draft.set_number(key, value))
    }

    /// The varied keys with a member's values, in words.
    pub fn describe(&self, member: u64) -> String {
        let values = self
            .keys()
            .zip(self.values(member))
            .map(|(key, value)| format!("{key} = {}", exact(value)));
        values.collect::<Vec<_>>().join(", ")
    }

    fn builder(&self) -> SceneBuilder<'_> {
        SceneBuilder {
            ensemble: self,
            draft: self.draft.clone(),
            sibling: None,
        }
    }
}

/// Makes members' scenes quickly, without what only people need. Each thread has its own.
struct SceneBuilder<'a> {
    ensemble: &'a Ensemble,
    draft: Draft,
    /// An earlier member, if all differ only in their model.
    sibling: Option<Scene>,
}

impl SceneBuilder<'_> {
    fn member(&mut self, member: u64) -> Result<Scene, SceneError> {
        let Self {
            ensemble,
            draft,
            sibling,
        } = self;
        let scene = ensemble
            .set_values(draft, member)
            .and_then(|()| draft.check_quietly(sibling.as_ref()));
        if sibling.is_none() && ensemble.keys().all(|key| key.starts_with("model.")) {
            *sibling = scene.as_ref().ok().cloned();
        }
        scene.map_err(|error| ensemble.blame(error, member))
    }
}
