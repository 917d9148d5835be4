//! Refusing a model that is too large, before it is built.

use hooke_models::{Kind, Size, general_bytes};
use hooke_ode::Method;
use hooke_schema::key::Key;
use hooke_schema::{Checked, Section};

use super::{Draft, MODEL, Scene, SceneError, read_kind, solver};
use crate::memory;

/// What a run takes.
#[derive(Clone, Copy, Debug)]
pub struct Need {
    /// In its state.
    pub numbers: usize,
    pub bytes: usize,
}

/// With the key that sets it, and the method. None for a kind that cannot tell before it is built.
fn estimate(
    root: &Section,
    model: &Section,
    kind: &Kind,
) -> Checked<Option<(Need, &'static Key, Method)>> {
    let Some(Size {
        key,
        numbers,
        facts,
        bytes_under,
    }) = (kind.size)(&model.quietly())?
    else {
        return Ok(None);
    };
    let method = solver::method(root, &facts, numbers)?;
    let bytes = numbers.saturating_mul(bytes_under(method));
    Ok(Some((Need { numbers, bytes }, key, method)))
}

/// None as for `estimate`.
pub(super) fn check(root: &Section, model: &Section, kind: &Kind) -> Checked<Option<Need>> {
    let Some((need, key, method)) = estimate(root, model, kind)? else {
        return Ok(None);
    };
    memory::lack(need.bytes).map_or(Ok(Some(need)), |lack| {
        model.fault(
            key,
            format!("needs, under {method}, {lack}; make it smaller"),
        )
    })
}

impl Scene {
    /// What its method will add to a model that has been built.
    pub(crate) fn general_need(&self) -> Need {
        let numbers = self.model.layout().dimension();
        Need {
            numbers,
            bytes: numbers.saturating_mul(general_bytes(self.method())),
        }
    }

    pub(super) fn check_general_need(&self, root: &Section) -> Checked<()> {
        let method = self.method();
        memory::lack(self.general_need().bytes).map_or(Ok(()), |lack| {
            root.fault(
                &MODEL,
                format!("needs, under {method}, {lack}; make it smaller"),
            )
        })
    }
}

impl Draft {
    /// Checks what it can of the model without building it.
    pub(crate) fn need(&self) -> Result<Option<Need>, SceneError> {
        let root = self.section(None);
        let need = read_kind(&root).and_then(|(model, kind)| {
            model.check_numbers(kind.keys)?;
            Ok(estimate(&root, &model, kind)?.map(|own| own.0))
        });
        need.map_err(|fault| self.explain(*fault))
    }

    /// Refuses a model that would not fit in memory, where that can be told without building it.
    pub(crate) fn check_size(&self) -> Result<(), SceneError> {
        let root = self.section(None);
        let need = read_kind(&root).and_then(|(model, kind)| check(&root, &model, kind));
        need.map(drop).map_err(|fault| self.explain(*fault))
    }
}
