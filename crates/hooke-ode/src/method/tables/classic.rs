//! The fixed-step Runge-Kutta methods.

use crate::method::Tableau;

pub static EULER: Tableau = Tableau { nodes: &[0.0], matrix: &[&[]], weights: &[1.0] };

pub static MIDPOINT: Tableau = Tableau { nodes: &[0.0, 0.5], matrix: &[&[], &[0.5]], weights: &[0.0, 1.0] };

pub static HEUN: Tableau = Tableau { nodes: &[0.0, 1.0], matrix: &[&[], &[1.0]], weights: &[0.5, 0.5] };

pub static RK4: Tableau = Tableau {
    nodes: &[0.0, 0.5, 0.5, 1.0],
    matrix: &[&[], &[0.5], &[0.0, 0.5], &[0.0, 0.0, 1.0]],
    weights: &[1.0 / 6.0, 1.0 / 3.0, 1.0 / 3.0, 1.0 / 6.0],
};
