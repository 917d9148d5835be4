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
use crate::scene::vary::Axis;
use crate::{Draft, Scene, SceneError};

/// So many of each key's values are checked before any member runs.
const VALUES_CHECKED: u64 = 64;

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
            scene,
        };
        ensemble.largest = ensemble.find_largest()?;
        Ok(ensemble)
    }

    /// Checks some values of each key on the way. The largest member has each key at the value that
    /// makes the first member largest.
    fn find_largest(&self) -> Result<Scene, SceneError> {
        let size = |scene: &Scene| scene.model.layout().dimension();
        let first = self.builder().member(0)?;
        let (mut largest, mut index, mut stride) = (first.clone(), 0, 1);
        for axis in self.axes().iter().rev() {
            let (mut best, mut most) = (0, size(&first));
            let checked = (1..axis.count.min(VALUES_CHECKED)).chain([axis.count - 1]);
            let checked = checked.map(|place| Ok((place, self.builder().member(place * stride)?)));
            let greatest = axis.place_of_largest();
            let greatest = self
                .builder()
                .member(greatest * stride)
                .map(|scene| Ok((greatest, scene)));
            for member in checked.chain(greatest) {
                let (place, size) = member.map(|(place, scene)| (place, size(&scene)))?;
                (best, most) = if size > most {
                    (place, size)
                } else {
                    (best, most)
                };
            }
            if best > 0 {
                index += best * stride;
                largest = self.builder().member(index)?;
            }
            stride *= axis.count;
        }
        Ok(largest)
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

    /// The first member, and the last along each key, with their warnings and notes.
    pub fn extremes(&self) -> impl Iterator<Item = Scene> {
        let lasts = self.axes().iter().scan(self.count(), |stride, axis| {
            *stride /= axis.count;
            Some(*stride * (axis.count - 1))
        });
        [0].into_iter()
            .chain(lasts)
            .filter_map(|member| self.member(member).ok())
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
        scene.map_err(|error| {
            error.with_note(&format!(
                " (in the member with {})",
                ensemble.describe(member)
            ))
        })
    }
}
