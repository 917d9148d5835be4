//! Ensembles in which each member starts where the one before it ended.

use hooke_schema::format::figure;

use super::Ensemble;
use crate::analysis::{Drive, refuse};
use crate::scene::axis::{self, Axis};
use crate::{AnalysisError, Simulation};

/// A drive that is out by less than this share of its range does not jolt the motion.
const UNNOTICED: f64 = 0.02;

/// The way that the last varied key takes, in an ensemble that carries its state along it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Carry {
    /// Through its values.
    OneWay,
    /// Through its values, and then back to the first.
    ThereAndBack,
}

impl Ensemble {
    /// Along the last varied key, each member starts from the last state of the one before, so that
    /// they follow one branch. One that fails hands on the state that it was given.
    ///
    /// # Errors
    ///
    /// If nothing varies, or the last key sets the start or the size of the state.
    pub fn carrying(mut self, way: Carry) -> Result<Self, AnalysisError> {
        let Some(last) = self.axes.last().filter(|own| own.stride == 1) else {
            return refuse(
                "the state is carried along the last varied key; add one to vary".to_owned(),
            );
        };
        let ends = [0, last.count - 1].map(|place| self.builder().member(place).ok());
        let key = &last.key;
        if let [Some(first), Some(other)] = &ends
            && first.model.start().len() != other.model.start().len()
        {
            return refuse(format!(
                "{key} changes the size of the state, which then cannot be carried"
            ));
        } else if key
            .strip_prefix("model.")
            .and_then(|own| self.scene.model.start_component(own))
            .is_some()
        {
            return refuse(format!(
                "{key} is a part of the start, which a carried state replaces; vary another key last"
            ));
        }
        if way == Carry::ThereAndBack {
            let (key, group) = (key.clone(), last.group());
            let together =
                |own: &&mut Axis| own.key == key || (group.is_some() && own.group() == group);
            self.axes
                .iter_mut()
                .filter(together)
                .for_each(Axis::come_back);
            self.count = axis::arrange(&mut self.axes).map_err(AnalysisError::Refused)?;
        }
        Ok(Self {
            carry: Some(way),
            ..self
        })
    }

    /// The count of members that hand on one state, if any do.
    pub(crate) fn chain(&self) -> Option<u64> {
        self.carry.and(self.axes.last()).map(|last| last.count)
    }

    pub(crate) fn comes_back(&self) -> bool {
        self.carry == Some(Carry::ThereAndBack)
    }

    /// Says so if a member's drive does not end as the next one's begins.
    pub(super) fn carry_warning(&self) -> Option<String> {
        let length = self.chain()?;
        [0, length / 3, length - 1].into_iter().find_map(|member| {
            let start = Simulation::endless(&self.builder().member(member).ok()?);
            let duration = start.scene().timing.duration;
            (!Drive::new(&start)?.repeats_after(duration, UNNOTICED)).then(|| {
                format!(
                    "each member's clock starts afresh, and {} s are no whole number of the \
                     drive's cycles. Its jump may throw the motion off its branch. Give \
                     run.duration in whole cycles, as \"100*2*pi/w\".",
                    figure(duration, 6)
                )
            })
        })
    }
}
