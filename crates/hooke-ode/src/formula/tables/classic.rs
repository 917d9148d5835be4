//! The fixed-step Runge-Kutta methods (Hairer, Nørsett and Wanner, Solving ODEs I, section II.1).

use crate::formula::Tableau;

/// y₁ = y + h·f(t, y) (Euler, 1768).
pub static EULER: Tableau = Tableau {
    nodes: &[0.0],
    matrix: &[&[]],
    weights: &[1.0],
};

/// y₁ = y + h·f(t + h/2, y + h·k₁/2) (Runge, 1895).
pub static MIDPOINT: Tableau = Tableau {
    nodes: &[0.0, 0.5],
    matrix: &[&[], &[0.5]],
    weights: &[0.0, 1.0],
};

/// The midpoint rule as it comes out of a model that ignores the trial state: the second stage sees
/// the step's start again, so y₁ = y + h·f(t, y).
pub static STALE_MIDPOINT: Tableau = Tableau {
    nodes: &[0.0, 0.0],
    matrix: &[&[], &[]],
    weights: &[0.0, 1.0],
};

/// y₁ = y + h·(k₁ + f(t + h, y + h·k₁))/2 (Runge, 1895; Heun, 1900).
pub static HEUN: Tableau = Tableau {
    nodes: &[0.0, 1.0],
    matrix: &[&[], &[1.0]],
    weights: &[0.5, 0.5],
};

/// y₁ = y + h·(k₁ + 2k₂ + 2k₃ + k₄)/6, with each stage taken along the one before (Kutta, 1901).
pub static RK4: Tableau = Tableau {
    nodes: &[0.0, 0.5, 0.5, 1.0],
    matrix: &[&[], &[0.5], &[0.0, 0.5], &[0.0, 0.0, 1.0]],
    weights: &[1.0 / 6.0, 1.0 / 3.0, 1.0 / 3.0, 1.0 / 6.0],
};
