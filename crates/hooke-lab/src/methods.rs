//! The methods as the lab offers them: in groups, each with a name and what it is good for.

use hooke::Method::{self, *};

/// A method, its name, and what it is good for.
pub type Entry = (Method, &'static str, &'static str);

#[rustfmt::skip]
pub const GROUPS: [(&str, &[Entry]); 5] = [
    ("Choose their own steps: the right answer with least effort", &[
        (Dopri5, "Dormand-Prince 5", "A sound first choice"),
        (Dop853, "Dormand-Prince 8", "Many digits, as chaos and orbits need"),
        (Taylor, "Taylor series", "The most digits, for smooth equations"),
        (Tsit5, "Tsitouras 5", "As Dormand-Prince 5, a little cheaper"),
        (Bs3, "Bogacki-Shampine 3", "A rough answer quickly"),
        (Rkf45, "Fehlberg 4(5)", "Comparing with textbooks"),
        (CashKarp, "Cash-Karp 5", "Comparing with older programs"),
    ]),
    ("Keep the energy: long runs without friction", &[
        (Verlet, "Verlet", "Waves and many particles, cheaply"),
        (Yoshida4, "Yoshida 4", "Long runs that must also be accurate"),
        (Leapfrog, "Leapfrog", "Verlet's motion, as astronomers write it"),
        (PositionVerlet, "Position Verlet", "As Verlet, with the force taken at mid-step"),
        (SymplecticEuler, "Symplectic Euler", "The simplest that does not drift"),
    ]),
    ("Classic fixed steps: seeing how errors grow", &[
        (Rk4, "Runge-Kutta 4", "Accurate and simple; slowly loses energy"),
        (Midpoint, "Midpoint", "Showing second order; slowly gains energy"),
        (Heun, "Heun", "Showing a predictor and a corrector"),
        (Euler, "Euler", "Showing what goes wrong: every swing grows"),
        (MidpointStale, "Stale midpoint", "Showing a common programming mistake"),
    ]),
    ("Implicit: stiff springs and fast reactions", &[
        (Radau5, "Radau 5", "The first choice for stiff equations"),
        (Bdf, "BDF", "Large stiff systems"),
        (ImplicitMidpoint, "Implicit midpoint", "Long steps that damp nothing"),
        (ImplicitEuler, "Implicit Euler", "Settling to rest; damps all fast motion"),
    ]),
    ("Cloth and links", &[
        (Xpbd, "XPBD", "Cloth of true stiffness, with contact"),
        (Pbd, "PBD", "Showing how passes change the stiffness"),
    ]),
];

pub fn entry(method: Method) -> Entry {
    let mut all = GROUPS.iter().flat_map(|group| group.1);
    let found = all.find(|entry| entry.0 == method).copied();
    found.unwrap_or((method, method.name(), method.summary()))
}

pub fn title(method: Method) -> &'static str {
    entry(method).1
}

#[test]
fn every_method_is_in_one_group() {
    for &method in Method::WITH_LINK_METHODS {
        let all = GROUPS.iter().flat_map(|group| group.1);
        assert_eq!(all.filter(|own| own.0 == method).count(), 1, "{method}");
    }
}
