//! Ensembles: one scene with some of its numbers varied.

mod carry;
mod checks;
mod lanes;
mod over_time;
mod rows;
mod sweep;
mod tangents;
#[cfg(test)]
mod tests;
mod warnings;
mod worker;

use std::ops::Range;

use hooke_schema::data;
use hooke_schema::format::exact;

pub use self::carry::Carry;
use self::checks::MOST_NUMBERS_BUILT;
pub use self::over_time::OverTime;
use self::rows::Kept;
pub use self::rows::Section;
pub use self::sweep::Sweep;
pub use self::warnings::SweepWarnings;
pub use self::worker::Outcome;
use crate::quantity::Columns;
use crate::scene::axis::{self, Axis, Spread};
use crate::{AnalysisError, Draft, Quantity, Scene, SceneError};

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
    axes: Vec<Axis>,
    count: u64,
    kept: Option<Kept>,
    carry: Option<Carry>,
}

impl Ensemble {
    /// A scene without `[[vary]]` has one member.
    ///
    /// # Errors
    ///
    /// If the scene is wrong, or no member is possible. Any other impossible member fails when it
    /// is run.
    pub fn new(draft: &Draft) -> Result<Self, SceneError> {
        Self::of_axes(draft, draft.check()?, Vec::new())
    }

    /// With a member for each row of a table, whose headers are keys. Any `[[vary]]` tables
    /// multiply them. `name` is what errors call the table's text.
    ///
    /// # Errors
    ///
    /// As for `new`, and if a header is no key or a cell no number.
    pub fn with_members(draft: &Draft, name: &str, text: &str) -> Result<Self, SceneError> {
        let (headers, columns) = data::read_all(text)
            .map_err(|why| SceneError::new(format!("cannot read members from {name}: {why}")))?;
        let mut listed = Vec::new();
        for (key, values) in headers.into_iter().zip(columns.values) {
            (axis::check_key(&key).and(axis::check_is_new(&listed, &key)))
                .map_err(|why| SceneError::new(format!("a header of {name} {why}")))?;
            let count = values.len() as u64;
            listed.push(Axis::new(key, count, false, Spread::Column(values.into())));
        }
        Self::of_listed(draft, listed)
    }

    /// `listed` are columns, whose rows are members.
    pub(crate) fn of_listed(draft: &Draft, listed: Vec<Axis>) -> Result<Self, SceneError> {
        let varied = |error| {
            draft
                .check_with_varied_values(&listed)
                .unwrap_or(Err(error))
        };
        Self::of_axes(draft, draft.check().or_else(varied)?, listed)
    }

    /// With other columns of the same keys, and no other axes.
    pub(crate) fn with_columns(&self, axes: Vec<Axis>) -> Self {
        Self {
            count: axes[0].count,
            axes,
            ..self.clone()
        }
    }

    /// The same members, whose outcomes have these quantities at their ends.
    pub(crate) fn watching(mut self, texts: &[&str]) -> Result<Self, AnalysisError> {
        let read = |text: &&str| self.scene.named_quantity(text);
        self.largest.watched = texts.iter().map(read).collect::<Result<_, _>>()?;
        self.draft.watched = texts.iter().map(|&text| text.to_owned()).collect();
        Ok(self)
    }

    pub(crate) fn watched(&self) -> &[Quantity] {
        &self.largest.watched
    }

    /// `axes` come before the scene's own.
    fn of_axes(draft: &Draft, scene: Scene, mut axes: Vec<Axis>) -> Result<Self, SceneError> {
        let refuse =
            |why: String| SceneError::new(format!("with the listed members, [[vary]] {why}"));
        for axis in scene.axes() {
            axis::check_is_new(&axes, &axis.key).map_err(refuse)?;
            axes.push(axis.clone());
        }
        let mut ensemble = Self {
            draft: draft.clone(),
            largest: scene.clone(),
            bytes: 0,
            scene,
            count: axis::arrange(&mut axes).map_err(refuse)?,
            axes,
            kept: None,
            carry: None,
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

    fn blame(&self, error: SceneError, member: u64) -> SceneError {
        error.with_note(&format!(" (in the member with {})", self.describe(member)))
    }

    /// The number of members.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The varied keys.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.axes().iter().map(|axis| axis.key.as_str())
    }

    /// A member's value of each varied key.
    pub fn values(&self, member: u64) -> impl Iterator<Item = f64> {
        self.axes().iter().map(move |axis| axis.value_of(member))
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
        let lasts = self.axes().iter().map(|axis| axis.moved(0, axis.count - 1));
        let members = [0].into_iter().chain(lasts);
        members.filter_map(|member| self.scene_with(self.values(member)))
    }

    /// With these values of the varied keys. A large one has the model as written.
    pub(crate) fn scene_with(&self, values: impl Iterator<Item = f64>) -> Option<Scene> {
        let (mut draft, own) = (self.draft.clone(), self.scene.general_need().numbers);
        (self.keys().zip(values))
            .try_for_each(|(key, value)| draft.set_number(key, value))
            .ok()?;
        let numbers = draft.need().ok()?.map_or(own, |need| need.numbers);
        match numbers > MOST_NUMBERS_BUILT && numbers == own {
            true => draft.check_around(&self.scene).ok(),
            false => draft.check().ok(),
        }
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
        &self.axes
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
