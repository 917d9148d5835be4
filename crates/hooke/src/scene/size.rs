//! Refusing a model that is too large, before it is built.

use hooke_models::{Kind, Size, general_bytes};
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

/// None for a kind that cannot tell before it is built.
pub(super) fn check(root: &Section, model: &Section, kind: &Kind) -> Checked<Option<Need>> {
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
    match memory::lack(bytes) {
        Some(lack) => model.fault(
            key,
            format!("needs, under {method}, {lack}; make it smaller"),
        ),
        None => Ok(Some(Need { numbers, bytes })),
    }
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
            check(&root, &model, kind)
        });
        need.map_err(|fault| self.explain(*fault))
    }
}
