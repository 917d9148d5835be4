//! Choosing a step, and explaining one that does not hold.

use hooke_models::{ACCURATE_TURN, Facts, Links, Mode, Model, STABLE_TURN, Timescales};
use hooke_ode::Method;
use hooke_ode::engine::Settings;
use hooke_schema::format::{exact, figure, round_down};

/// At `ACCURATE_TURN`, RK4 is out of phase by 1e-3 after so many radians. A longer run of a linear
/// model takes a shorter step, by a factor of `MOST_SHORTENING` at most.
const ACCURATE_RADIANS: f64 = 1.5e5;
const MOST_SHORTENING: f64 = 8.0;

/// The step up to which the method is stable on the model: 0 if there is none, infinite if all are.
pub fn stability_limit(method: Method, scales: &Timescales) -> f64 {
    scales
        .extremes
        .iter()
        .map(|mode| method.stability_limit(mode.omega, mode.damping))
        .fold(f64::INFINITY, f64::min)
}

fn growth(method: Method, dt: f64, scales: &Timescales) -> f64 {
    scales
        .extremes
        .iter()
        .map(|mode| method.growth(dt, mode.omega, mode.damping))
        .fold(0.0, f64::max)
}

/// A step that follows the fastest motion, and keeps those that are excited in phase for this long.
pub fn default_step(method: Method, model: &dyn Model, duration: f64) -> f64 {
    let Facts {
        has_contact,
        discontinuity,
        ..
    } = model.facts();
    let particles = model
        .extensions()
        .particles
        .filter(|_| method.needs_links() || has_contact);
    let longest = particles.map_or(f64::INFINITY, |own| own.longest_step(method.needs_links()));
    round_down(if method.needs_links() {
        longest
    } else {
        // Jumps, like chaos, leave no phase to keep for long.
        let duration = discontinuity.map_or(duration, |_| 0.0);
        accurate_step(method, &model.timescales(), duration).min(longest)
    })
}

fn accurate_step(method: Method, scales: &Timescales, duration: f64) -> f64 {
    let fastest = scales
        .extremes
        .iter()
        .map(|Mode { omega, damping }| omega.max(*damping))
        .fold(0.0, f64::max);
    // Verlet is out of phase by (ωh)²/24 of a radian for each, which is 2e-7 at 0.002.
    let turn = if method.order() >= 4 {
        ACCURATE_TURN
    } else {
        0.002
    };
    let mut step = (turn / scales.main).min(ACCURATE_TURN / scales.excited);
    if method.order() >= 4 && scales.is_linear {
        let damping = scales
            .extremes
            .iter()
            .map(|mode| mode.damping)
            .fold(f64::MAX, f64::min);
        let radians = scales.main.max(scales.excited) * duration.min(2.0 / damping);
        step /= (radians / ACCURATE_RADIANS)
            .powf(0.25)
            .clamp(1.0, MOST_SHORTENING);
    }
    let step = step.min(STABLE_TURN / fastest).min(1.0);
    if step == 0.0 || growth(method, step, scales) <= 1.0 + 1e-12 {
        return step;
    }
    // Where only a far smaller step is stable, as for Euler under light damping, the warning says
    // so.
    let limit = stability_limit(method, scales);
    if limit > step / 100.0 {
        step.min(0.9 * limit)
    } else {
        step
    }
}

/// A step that holds. On a nonlinear model the limit is that of small motions, and large ones need
/// far less.
fn safe_step(method: Method, model: &dyn Model, scales: &Timescales) -> f64 {
    if scales.is_linear {
        round_down(0.9 * stability_limit(method, scales))
    } else {
        default_step(method, model, 0.0)
    }
}

fn alternative(settings: &Settings, model: &dyn Model, scales: &Timescales) -> String {
    let has_links = model.facts().links != Links::None;
    // Links stiffen little as they move, and a swing can speed up without limit.
    let longest = |other| {
        if has_links {
            0.7 * stability_limit(other, scales)
        } else {
            safe_step(other, model, scales)
        }
    };
    let holds = |&other: &Method| other != settings.method && settings.dt <= longest(other);
    match (
        [Method::Rk4, Method::Verlet].into_iter().find(holds),
        scales.is_linear,
    ) {
        (Some(other), _) => format!("solver.method = \"{other}\" holds at this solver.dt"),
        (None, true) => "solver.method = \"implicit-midpoint\" holds at any step".to_owned(),
        (None, false) if has_links => {
            "solver.method = \"implicit-euler\" or \"xpbd\" holds at any step".to_owned()
        }
        (None, false) => "solver.method = \"dop853\" finds its own steps".to_owned(),
    }
}

/// Says why fixed steps will not hold, if they will not.
pub fn stability_warning(settings: &Settings, model: &dyn Model, duration: f64) -> Option<String> {
    let (method, dt) = (settings.method, settings.dt);
    if method.needs_links() || method.is_implicit() {
        return None;
    }
    let scales = &model.timescales();
    let limit = stability_limit(method, scales);
    if dt <= limit {
        return None;
    }
    let instead = alternative(settings, model, scales);
    if limit > 0.0 {
        return Some(format!(
            "solver.dt = {} is past the stability limit of {method} on this model, {}{}. Set \
             solver.dt = {} or less; or {instead}.",
            figure(dt, 4),
            figure(limit, 4),
            if scales.is_linear {
                ""
            } else {
                " for small motions"
            },
            exact(safe_step(method, model, scales).min(round_down(0.9 * limit))),
        ));
    }
    let rate = growth(method, dt, scales).max(1.0).ln() / dt;
    let amount = match rate * duration {
        total if total < 1.0 => format!(
            "grows by {}% over the run",
            figure(100.0 * total.exp_m1(), 2)
        ),
        total if total < 14.0 => format!("grows {} times over the run", figure(total.exp(), 2)),
        _ => format!(
            "doubles every {} s",
            figure(std::f64::consts::LN_2 / rate, 2)
        ),
    };
    Some(format!(
        "{method} is unstable at every step without damping: at solver.dt = {} the fastest motion \
         {amount}. In its place, {instead}.",
        figure(dt, 4)
    ))
}
