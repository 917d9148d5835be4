//! Declarations of scene keys. Checking, overrides, the lab's controls and the reference all come
//! from them.

use crate::format::exact;

/// No quantity in a scene, or in a built-in model's state, may be larger.
pub const LARGEST: f64 = 1e30;

/// A limit on a model's parts. A browser's tab has far less memory, and cannot survive running out
/// of it.
pub const fn most_parts(on_the_desktop: u64, in_a_browser: u64) -> u64 {
    if cfg!(target_family = "wasm") {
        in_a_browser
    } else {
        on_the_desktop
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Allowed {
    Any,
    /// However large.
    Finite,
    Positive,
    NotNegative,
    /// Both ends included.
    Between(f64, f64),
    Whole(u64, u64),
    /// From 0 up, and infinite for a rigid link.
    Stiffness,
}

impl Allowed {
    pub fn admits(self, x: f64) -> bool {
        (x.abs()
            <= if self == Self::Finite {
                f64::MAX
            } else {
                LARGEST
            }
            || (self == Self::Stiffness && x == f64::INFINITY))
            && match self {
                Self::Any | Self::Finite => true,
                Self::Positive => x > 0.0,
                Self::NotNegative | Self::Stiffness => x >= 0.0,
                Self::Between(low, high) => (low..=high).contains(&x),
                Self::Whole(low, high) => {
                    x.fract() == 0.0 && (low as f64..=high as f64).contains(&x)
                }
            }
    }

    pub fn describe(self) -> String {
        match self {
            Self::Any | Self::Finite => "a number".to_owned(),
            Self::Positive => "a number above 0".to_owned(),
            Self::NotNegative => "a number from 0 up".to_owned(),
            Self::Between(low, LARGEST) if low > 0.0 => {
                format!("a number above 0 (at least {})", exact(low))
            }
            Self::Between(low, high) => format!("a number from {} to {}", exact(low), exact(high)),
            Self::Stiffness => "a number from 0 up, or inf".to_owned(),
            Self::Whole(low, high) => format!("a whole number from {low} to {high}"),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Form {
    Number(Allowed),
    /// A list with a number for each part, or one number for all.
    PerPart(Allowed),
    Vector,
    Flag,
    /// A word, or a table in which the key named here holds the word. The first is the default.
    Choice(&'static str, &'static [Variant]),
    /// A list of tables, each of them a choice.
    Choices(&'static str, &'static [Variant]),
    Table(&'static [&'static Key]),
    Tables(&'static [&'static Key]),
    /// One of these, in any letter case.
    Word(&'static [&'static str]),
    /// One of a list too long to spell out: what it is in words, and the list.
    Name(&'static str, fn() -> Vec<&'static str>),
    /// Anything else, in words.
    Other(&'static str),
}

#[derive(Debug)]
pub struct Variant {
    pub name: &'static str,
    pub help: &'static str,
    pub keys: &'static [&'static Key],
}

#[derive(Clone, Copy, Debug)]
pub enum Fallback {
    Required,
    Number(f64),
    Described(&'static str),
}

#[derive(Debug)]
pub struct Key {
    pub name: &'static str,
    pub form: Form,
    pub unit: &'static str,
    pub fallback: Fallback,
    /// The stretch of values that the lab's slider covers, if it has one.
    pub slider: Option<[f64; 2]>,
    /// It may also be an expression of these: `t`, or a part's place in `x` and `y`.
    pub variables: &'static [&'static str],
    pub help: &'static str,
    /// Its control's label. A noun in square brackets stands for the part that an item of a list is
    /// about, and `|` parts the labels of a pair.
    pub title: &'static str,
}

impl Key {
    pub const fn new(name: &'static str, form: Form, help: &'static str) -> Self {
        Self {
            name,
            form,
            unit: "",
            fallback: Fallback::Required,
            slider: None,
            variables: &[],
            help,
            title: name,
        }
    }

    pub const fn number(
        name: &'static str,
        allowed: Allowed,
        unit: &'static str,
        help: &'static str,
    ) -> Self {
        Self {
            unit,
            ..Self::new(name, Form::Number(allowed), help)
        }
    }

    pub const fn per_part(
        name: &'static str,
        allowed: Allowed,
        unit: &'static str,
        help: &'static str,
    ) -> Self {
        Self {
            unit,
            ..Self::new(name, Form::PerPart(allowed), help)
        }
    }

    pub const fn or(self, default: f64) -> Self {
        Self {
            fallback: Fallback::Number(default),
            ..self
        }
    }

    pub const fn or_else(self, default: &'static str) -> Self {
        Self {
            fallback: Fallback::Described(default),
            ..self
        }
    }

    pub const fn slider(self, low: f64, high: f64) -> Self {
        Self {
            slider: Some([low, high]),
            ..self
        }
    }

    pub const fn titled(self, title: &'static str) -> Self {
        Self { title, ..self }
    }

    pub const fn of(self, variables: &'static [&'static str]) -> Self {
        Self { variables, ..self }
    }

    pub fn allowed(&self) -> Allowed {
        match self.form {
            Form::Number(allowed) | Form::PerPart(allowed) => allowed,
            Form::Other(_) => Allowed::Finite,
            _ => Allowed::Any,
        }
    }

    /// What may stand there, as in "must be …".
    pub fn expectation(&self) -> String {
        let formula = || format!("or an expression of {}", self.variables.join(" and "));
        match self.form {
            Form::Number(allowed) if !self.variables.is_empty() => {
                format!("{}, {}", allowed.describe(), formula())
            }
            Form::PerPart(allowed) if !self.variables.is_empty() => {
                format!("{}, a list of them, {}", allowed.describe(), formula())
            }
            Form::Number(allowed) => allowed.describe(),
            Form::PerPart(allowed) => format!("{}, or a list of them", allowed.describe()),
            Form::Vector => "three numbers, [x, y, z]".to_owned(),
            Form::Flag => "true or false".to_owned(),
            Form::Choice(_, variants) => {
                format!(
                    "one of {}",
                    variants
                        .iter()
                        .map(|variant| variant.name)
                        .collect::<Vec<_>>()
                        .join(", ")
                )
            }
            Form::Table(_) => "a table".to_owned(),
            Form::Tables(_) | Form::Choices(..) => "a list of tables".to_owned(),
            Form::Word(words) => format!("one of {}", words.join(", ")),
            Form::Name(words, _) | Form::Other(words) => words.to_owned(),
        }
    }
}

/// A key of a scene that the lab lets people change, with its present value.
#[derive(Clone, Debug)]
pub struct Control {
    pub path: String,
    pub key: &'static Key,
    /// For one that the user has named.
    pub label: Option<String>,
    pub setting: Setting,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Setting {
    Number(f64),
    Formula(String),
    /// A list of two or three.
    Formulas(Vec<String>),
    Choice(&'static str),
}
