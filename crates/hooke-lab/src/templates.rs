//! The scenes that a new one starts from.

/// The words of the menu, and the scene.
pub const TEMPLATES: [(&str, &str); 6] = [
    (
        "Lagrangian: a mass on a spring",
        include_str!("../templates/spring.toml"),
    ),
    (
        "Lagrangian: a bead on a hoop",
        include_str!("../templates/hoop.toml"),
    ),
    (
        "Rolling: a wheel on a spring",
        include_str!("../templates/wheel.toml"),
    ),
    (
        "Constraint: a bead on a wire",
        include_str!("../templates/wire.toml"),
    ),
    (
        "Hamiltonian: an orbit",
        include_str!("../templates/orbit.toml"),
    ),
    (
        "Rates: predators and prey",
        include_str!("../templates/rates.toml"),
    ),
];
