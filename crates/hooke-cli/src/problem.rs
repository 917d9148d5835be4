//! The ways a command can end badly, and their exit statuses.

use std::fmt::Display;
use std::io;

use hooke::{AnalysisError, SceneError};

pub type Outcome<T = ()> = Result<T, Problem>;

pub enum Problem {
    /// A file or device failed.
    Device(String),
    /// The scene or the arguments are wrong.
    Refused(String),
    Simulation(String),
    /// By a signal, before there was anything to write.
    Interrupted,
    /// By a signal, with part of the work written.
    CutShort,
    /// Whoever was reading the output has had enough.
    ClosedPipe,
}

impl Problem {
    pub fn writing(place: impl Display, error: &io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Device(format!("cannot write {place}: {error}")),
        }
    }

    /// With the message for it. None if it is no failure.
    pub fn exit_status(self) -> Option<(u8, String)> {
        Some(match self {
            Self::Device(message) => (1, message),
            Self::Refused(message) => (2, message),
            Self::Simulation(message) => (3, message),
            Self::Interrupted => (130, "interrupted; nothing was written".to_owned()),
            Self::CutShort => (
                130,
                "interrupted; any output holds what was done up to now".to_owned(),
            ),
            Self::ClosedPipe => return None,
        })
    }
}

impl From<SceneError> for Problem {
    fn from(error: SceneError) -> Self {
        if error.is_unreadable() {
            Self::Device(error.to_string())
        } else {
            Self::Refused(error.to_string())
        }
    }
}

impl From<AnalysisError> for Problem {
    fn from(error: AnalysisError) -> Self {
        match error {
            AnalysisError::Failed(failure) => Self::Simulation(failure.to_string()),
            AnalysisError::NotFound(message) => Self::Simulation(message),
            AnalysisError::Scene(error) => error.into(),
            AnalysisError::Cancelled => Self::Interrupted,
            other => Self::Refused(other.to_string()),
        }
    }
}
