//! The list of methods.

use std::fmt;
use std::str::FromStr;

use crate::formula::{Pair, Splitting, TRIPLE_JUMP, Tableau, tables};

/// How a method is built.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Algorithm {
    RungeKutta(&'static Tableau),
    Splitting(Splitting),
    /// y₁ = y₀ + h·f at this fraction of the way from y₀ to y₁.
    OneLeg(f64),
    Embedded(&'static Pair),
    Radau,
    Bdf,
    Taylor,
    /// Corrects the lengths of links, of which a system of equations knows nothing.
    Projection,
}

macro_rules! methods {
    ($($variant:ident, $name:literal, $order:literal, $algorithm:expr, $summary:literal;)*) => {
        /// An integration method. It parses from its [`name`](Self::name), in any letter case.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Method {
            $(#[doc = $summary] $variant,)*
        }

        impl Method {
            /// Every method, those that need [formulas](Self::needs_formulas) or
            /// [links](Self::needs_links) last.
            pub const WITH_LINK_METHODS: &[Self] = &[$(Self::$variant),*];

            /// Its name in scenes and on the command line.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// The power of the step to which its error over a fixed time is proportional. For a
            /// method that chooses its order, the highest.
            pub fn order(self) -> u32 {
                match self { $(Self::$variant => $order,)* }
            }

            /// What it is, in a line.
            pub fn summary(self) -> &'static str {
                match self { $(Self::$variant => $summary,)* }
            }
        }

        impl Algorithm {
            /// That of a method.
            pub fn of(method: Method) -> Self {
                use Algorithm::*;
                use crate::formula::Splitting::*;
                match method { $(Method::$variant => $algorithm,)* }
            }
        }
    };
}

methods! {
    Euler, "euler", 1, RungeKutta(&tables::EULER),
        "Explicit Euler. Every undamped oscillation grows.";
    Midpoint, "midpoint", 2, RungeKutta(&tables::MIDPOINT),
        "The explicit midpoint rule. Oscillations grow slowly.";
    Heun, "heun", 2, RungeKutta(&tables::HEUN),
        "The explicit trapezoid rule. Oscillations grow slowly.";
    Rk4, "rk4", 4, RungeKutta(&tables::RK4),
        "The classic Runge-Kutta method. Accurate; slowly loses energy.";
    SymplecticEuler, "symplectic-euler", 1, Splitting(KickDrift),
        "Velocity first, then position. Energy does not drift.";
    Verlet, "verlet", 2, Splitting(KickDriftKick(&[1.0])),
        "Velocity Verlet: kick, drift, kick. Energy does not drift.";
    Leapfrog, "leapfrog", 2, Splitting(KickDriftKick(&[1.0])),
        "Verlet with velocities at half steps, reported at whole ones.";
    PositionVerlet, "position-verlet", 2, Splitting(DriftKickDrift),
        "Drift, kick, drift. Energy does not drift.";
    Yoshida4, "yoshida4", 4, Splitting(KickDriftKick(&TRIPLE_JUMP)),
        "Three Verlet steps, the middle one backward. For long, accurate runs.";
    ImplicitEuler, "implicit-euler", 1, OneLeg(1.0),
        "Stable on any spring; damps all that it cannot resolve.";
    ImplicitMidpoint, "implicit-midpoint", 2, OneLeg(0.5),
        "Stable on any linear spring, and damps nothing.";
    Radau5, "radau5", 5, Radau,
        "Radau IIA. The choice for stiff equations.";
    Bdf, "bdf", 5, Bdf,
        "Backward differences, of orders 1 to 5. For large stiff systems.";
    Bs3, "bs3", 3, Embedded(&tables::BS3),
        "Bogacki and Shampine's 3(2) pair. For loose tolerances.";
    Rkf45, "rkf45", 5, Embedded(&tables::RKF45),
        "Fehlberg's pair, advancing with its fifth order.";
    CashKarp, "cash-karp", 5, Embedded(&tables::CASH_KARP),
        "Cash and Karp's 5(4) pair.";
    Dopri5, "dopri5", 5, Embedded(&tables::DOPRI5),
        "Dormand and Prince's 5(4) pair. A sound first choice.";
    Tsit5, "tsit5", 5, Embedded(&tables::TSIT5),
        "Tsitouras's 5(4) pair. A little cheaper than dopri5.";
    Dop853, "dop853", 8, Embedded(&tables::DOP853),
        "Dormand and Prince's eighth order. For tight tolerances.";
    MidpointStale, "midpoint-stale", 1, RungeKutta(&tables::STALE_MIDPOINT),
        "For teaching: midpoint on stale derivatives, which is Euler at twice the cost.";
    Taylor, "taylor", 20, Taylor,
        "For typed equations and pendulums only: a series, of an order that suits the tolerance.";
    Pbd, "pbd", 1, Projection,
        "For cloth and springs only: Verlet, then passes that restore each link's length.";
    Xpbd, "xpbd", 1, Projection,
        "For cloth and springs only: small steps with one pass each, and true stiffness.";
}

impl Method {
    /// Every method that a [`Solver`](crate::Solver) can use.
    pub const ALL: &[Self] = Self::WITH_LINK_METHODS.split_at(Self::Taylor as usize).0;

    /// Whether it serves only the `hooke` crate's networks of links, and no system of equations.
    pub fn needs_links(self) -> bool {
        matches!(Algorithm::of(self), Algorithm::Projection)
    }

    /// Whether it serves only the `hooke` crate's models whose equations are formulas, and no
    /// closure.
    pub fn needs_formulas(self) -> bool {
        matches!(Algorithm::of(self), Algorithm::Taylor)
    }

    /// Whether it chooses its own steps to meet a tolerance.
    pub fn is_adaptive(self) -> bool {
        matches!(
            Algorithm::of(self),
            Algorithm::Embedded(_) | Algorithm::Radau | Algorithm::Bdf | Algorithm::Taylor
        )
    }

    /// Whether it chooses its order too, up to [`order`](Self::order).
    pub fn chooses_order(self) -> bool {
        matches!(Algorithm::of(self), Algorithm::Bdf | Algorithm::Taylor)
    }

    /// Whether it solves a linear system in each step, and so is stable on stiff equations.
    pub fn is_implicit(self) -> bool {
        matches!(
            Algorithm::of(self),
            Algorithm::OneLeg(_) | Algorithm::Radau | Algorithm::Bdf
        )
    }

    /// Whether it is symplectic, where masses are constant and forces depend on position alone.
    pub fn is_symplectic(self) -> bool {
        matches!(
            Algorithm::of(self),
            Algorithm::Splitting(_) | Algorithm::OneLeg(0.5)
        )
    }

    /// Whether it serves only [`SecondOrder`](crate::SecondOrder) systems.
    pub fn needs_second_order(self) -> bool {
        matches!(Algorithm::of(self), Algorithm::Splitting(_))
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The error of parsing a name that no [`Method`] has.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "no method is called `{0}`; there are {all}",
    all = Method::WITH_LINK_METHODS.iter().map(|method| method.name()).collect::<Vec<_>>().join(", ")
)]
pub struct UnknownMethod(String);

impl FromStr for Method {
    type Err = UnknownMethod;

    fn from_str(name: &str) -> Result<Self, UnknownMethod> {
        let found = Self::WITH_LINK_METHODS
            .iter()
            .find(|method| method.name().eq_ignore_ascii_case(name.trim()));
        found.copied().ok_or_else(|| UnknownMethod(name.to_owned()))
    }
}
