//! The help on writing equations, and the links to the manual.

use eframe::egui::{RichText, Ui};

use super::Action;

/// What can be typed, and what it means.
pub const SYNTAX: [(&str, &str); 12] = [
    (
        "+ - * / ^",
        "Arithmetic. Write every product with *, as in m*g*l",
    ),
    (
        "x_dot",
        "The rate of the coordinate x, in a Lagrangian or a force",
    ),
    ("p_x", "Its momentum, in a Hamiltonian"),
    ("t  pi  30 deg", "The time, π, and an angle in degrees"),
    ("theta  Omega", "Typeset as θ and Ω"),
    ("sin cos tan\nasin acos atan2", "In radians"),
    (
        "sqrt exp ln\ntanh hypot",
        "Also sinh, cosh, log10, erf and others",
    ),
    (
        "abs sign min max\nclamp mod",
        "The moment of each switch is found exactly",
    ),
    (
        "if(x > 0, a, b)",
        "A choice. Join conditions with and, or, not",
    ),
    ("A parameter", "A constant with a slider"),
    (
        "A definition",
        "A name for an expression, which can be plotted too",
    ),
    (
        "A constraint",
        "An expression of the coordinates that stays zero, such as x^2 + y^2 - 1",
    ),
];

const PAGES: [(&str, &str); 5] = [
    ("Contents", "index"),
    ("Tutorial", "tutorial"),
    ("The lab", "lab"),
    ("Equations", "equations"),
    ("Methods", "methods"),
];

pub fn show_links(ui: &mut Ui, actions: &mut Vec<Action>) {
    ui.horizontal_wrapped(|ui| {
        ui.label(RichText::new("The manual:").strong());
        for (name, page) in PAGES {
            let link = ui.link(name).accessible_name(format!("Manual: {name}"));
            actions.extend(link.clicked().then_some(Action::OpenManual(page)));
        }
    });
}
