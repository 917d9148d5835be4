//! An equilibrium, and the normal modes of small motions about it.

mod eigen;
mod equilibrium;

use std::f64::consts::TAU;

use hooke_eigen::{Pair, c64};
use hooke_schema::format::figure;

use self::eigen::Problem;
use self::equilibrium::Search;
use super::linear::{Equations, Local, MOST_DIFFERENCED, Slopes, largest, plus};
use super::{AnalysisError, refuse};
use crate::{Observer, Scene, Simulation, memory};

/// With more, the slowest mode of a chain is lost in the rounding of the fastest.
const MOST_UNKNOWNS: usize = 2_000_000;
const MOST_MODES: usize = 2000;
/// So many are found of a large model, unless more are asked for.
const USUAL_COUNT: usize = 10;
/// The times at which a drive is looked for, as shares of the run.
const OTHER_TIMES: [f64; 3] = [0.001_37, 0.173, 0.618];

/// A small motion whose eigenvalue is −decay ± 2πi·frequency.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mode {
    /// In hertz. It is 0 for a motion that does not swing.
    pub frequency: f64,
    /// In 1/s. It is negative for a motion that grows.
    pub decay: f64,
    /// The change of each position, when the largest of them is 1.
    pub shape: Vec<f64>,
}

/// The equilibrium nearest a scene's start, with its modes.
///
/// ```
/// use hooke::{Modes, Scene};
///
/// let modes = Modes::new(&Scene::open("simple-pendulum")?, None, &())?;
/// assert!(modes.is_stable() && modes.equilibrium()[0].abs() < 1e-12);
/// println!("it swings at {} Hz", modes.modes()[0].frequency);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Modes {
    pub(crate) scene: Scene,
    /// At the equilibrium, with its discrete part.
    pub(crate) state: Vec<f64>,
    modes: Vec<Mode>,
    /// The fastest rate of growth among all the modes that were found.
    growth: f64,
    notes: Vec<String>,
}

impl Modes {
    /// Finds so many of the slowest. Without a count, it finds all of a small model's, and ten of a
    /// large one's. Events are left aside.
    ///
    /// # Errors
    ///
    /// If the model is not smooth, is too large, has a drive that changes its modes, or has no
    /// equilibrium that can be found.
    pub fn new(
        scene: &Scene,
        count: Option<usize>,
        observer: &dyn Observer,
    ) -> Result<Self, AnalysisError> {
        if let Some(why) = scene.model.facts().discontinuity {
            return refuse(format!("modes need a smooth model, and in this one {why}"));
        }
        let simulation = Simulation::endless(scene);
        let Some(mut equations) = Equations::new(&simulation) else {
            return refuse(
                "modes need the forces in its rigid links, which cannot be solved for; give the \
                 links a finite stiffness",
            );
        };
        let wanted = count.unwrap_or(USUAL_COUNT);
        check_size(&equations, wanted)?;
        let lost = |what: &str| match observer.is_cancelled() {
            true => AnalysisError::Cancelled,
            false => AnalysisError::NotFound(what.to_owned()),
        };
        let x = Search::new(&equations, observer).nearest(&equations.start());
        let local = equations.at(x.ok_or_else(|| {
            lost(
                "no equilibrium was found from this start. If the model has one, start it nearer. \
                 A body that falls or is pushed freely has none",
            )
        })?);
        let (mut stiffness, start) = (slopes(&local, 0)?, equations.start());
        // Where the slopes vanish, what is left of them is rounding beside those on the way.
        let on_the_way = largest(local.forces(&start, 0)) / largest(local.sizes.iter().copied());
        stiffness.scale = stiffness.scale.max(1e-6 * on_the_way.min(f64::MAX));
        let drag = (equations.is_second_order())
            .then(|| slopes(&local, 1))
            .transpose()?;
        let x = { local }.x;
        let state = equations.state(&x);
        let mut notes = check_drive(scene, &mut equations, &x, &stiffness, observer)?;
        let positions = scene.model.layout().coordinates;
        // In first-order equations of positions, each of a free body's six zeros counts twice.
        let spare = 6 * usize::from(!equations.is_second_order() && positions < x.len());
        let problem = Problem {
            unknowns: x.len(),
            stiffness: &stiffness,
            drag: drag.as_ref(),
            count: wanted + spare,
            observer,
        };
        let mut all = (problem.solve())
            .ok_or_else(|| lost("the search for the modes did not converge; ask for fewer"))?;
        all.pairs.sort_by(|a, b| {
            // The two sides of a saddle differ by rounding alone.
            let size = |pair: &Pair| pair.value.norm() - 1e-9 * pair.value.re.max(0.0);
            size(a).total_cmp(&size(b))
        });
        let growth = all
            .pairs
            .iter()
            .map(|pair| pair.value.re)
            .fold(0.0, f64::max);
        let mut modes = distinct(&equations, all.pairs, positions);
        modes.truncate(if all.is_whole {
            count.unwrap_or(usize::MAX)
        } else {
            wanted
        });
        let of_none = "the constraints leave no motion free, so there are no modes.";
        notes.extend(modes.is_empty().then(|| of_none.to_owned()));
        Ok(Self {
            scene: scene.clone(),
            state,
            modes,
            growth,
            notes,
        })
    }

    /// The positions at rest.
    pub fn equilibrium(&self) -> &[f64] {
        &self.state[..self.scene.model.layout().coordinates]
    }

    /// In the order of their eigenvalues' moduli, the slowest first.
    pub fn modes(&self) -> &[Mode] {
        &self.modes
    }

    /// Whether no mode grows. Of a large model, only the slowest are known.
    pub fn is_stable(&self) -> bool {
        self.growth == 0.0
    }

    /// The fastest rate at which a mode grows, in 1/s, or 0.
    pub fn growth(&self) -> f64 {
        self.growth
    }

    /// Says so if the equilibrium is unstable.
    pub fn warnings(&self) -> Vec<String> {
        Vec::from_iter((!self.is_stable()).then(|| {
            format!(
                "the equilibrium is unstable: a small motion grows at {} /s. For another, start \
                 the scene nearer to it.",
                figure(self.growth, 4)
            )
        }))
    }

    /// What a user may not expect.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

fn check_size(equations: &Equations, count: usize) -> Result<(), AnalysisError> {
    let local = equations.at(equations.start());
    let unknowns = local.x.len();
    // The vectors of the search, of which some are complex and twice as long.
    let bytes = unknowns * 32 * (3 * count.min(unknowns) + 60);
    if unknowns == 0 {
        refuse("nothing in this model is free to move, so it has no modes")
    } else if count == 0 || count.min(unknowns) > MOST_MODES {
        refuse(format!("the count of modes must be from 1 to {MOST_MODES}"))
    } else if unknowns > MOST_UNKNOWNS {
        refuse(format!(
            "modes are found for up to {MOST_UNKNOWNS} positions, and this model has {unknowns}"
        ))
    } else if unknowns > MOST_DIFFERENCED && local.exact_slopes(0).is_none() {
        let what = if equations.is_constrained() {
            "with constraints"
        } else {
            "of this kind"
        };
        refuse(format!(
            "the modes of a model {what} are found for up to {MOST_DIFFERENCED} positions, and \
             this one has {unknowns}"
        ))
    } else if let Some(lack) = memory::lack(bytes) {
        refuse(format!("{count} modes need {lack}; ask for fewer"))
    } else {
        Ok(())
    }
}

/// Those of the formulas, if the forces follow them.
fn slopes(local: &Local, order: usize) -> Result<Slopes, AnalysisError> {
    let checked = |slopes: Option<Slopes>| slopes.filter(|own| local.follows(own, order));
    let found =
        checked(local.exact_slopes(order)).or_else(|| checked(local.differenced_slopes(order)));
    found.map_or_else(
        || {
            refuse(format!(
                "the forces have no slope at the equilibrium, which lies on a kink or a jump, as \
                 of dry friction or a slack spring; or there is wind on over {MOST_DIFFERENCED} \
                 positions. Modes need that force left out"
            ))
        },
        Ok,
    )
}

/// A drive may move the equilibrium, but must leave the slopes there as they are. Returns notes.
fn check_drive(
    scene: &Scene,
    equations: &mut Equations,
    x: &[f64],
    stiffness: &Slopes,
    observer: &dyn Observer,
) -> Result<Vec<String>, AnalysisError> {
    let probe = |equations: &Equations| {
        let local = equations.at(x.to_vec());
        let aside = plus(x, 1e-3, &local.sizes);
        [
            local.forces(x, 0),
            local.forces(&aside, 0),
            local.allow(x, 0),
        ]
    };
    let (start, at_the_start, mut is_driven) = (equations.t, probe(equations), false);
    for share in OTHER_TIMES {
        equations.t = start + share * (scene.end_time() - start);
        if probe(equations) != at_the_start {
            let moved = Search::new(equations, observer).nearest(x);
            is_driven = true;
            if !moved.is_some_and(|x| equations.at(x).follows(stiffness, 0)) {
                return match observer.is_cancelled() {
                    true => Err(AnalysisError::Cancelled),
                    false => refuse(
                        "this model's drive changes its stiffness as time goes on, so it has no \
                         modes; set the drive's amplitude to 0",
                    ),
                };
            }
        }
    }
    equations.t = start;
    let note =
        "the drive is held as it is at the start, which moves the equilibrium and not the modes.";
    Ok(Vec::from_iter(is_driven.then(|| note.to_owned())))
}

/// A free body's two zeros are one mode.
fn distinct(equations: &Equations, pairs: Vec<Pair>, positions: usize) -> Vec<Mode> {
    let (mut modes, mut neutral) = (Vec::new(), Vec::<Vec<f64>>::new());
    let product = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    for Pair { value, vector } in pairs {
        let mut shape = real_shape(&vector[..vector.len().min(positions)]);
        if value == c64::ZERO && (equations.is_second_order() || positions < vector.len()) {
            for other in &neutral {
                shape = plus(
                    &shape,
                    -product(&shape, other) / product(other, other),
                    other,
                );
            }
            if largest(shape.iter().copied()) < 1e-3 {
                continue;
            }
            shape = real_shape(&shape.iter().map(c64::from).collect::<Vec<_>>());
            neutral.push(shape.clone());
        }
        shape = equations.padded(&shape);
        shape.truncate(positions);
        modes.push(Mode {
            frequency: value.im / TAU,
            decay: 0.0 - value.re,
            shape,
        });
    }
    modes
}

/// At the phase at which its largest part is 1. Of those that tie, that is the first.
fn real_shape(vector: &[c64]) -> Vec<f64> {
    let most = largest(vector.iter().map(|x| x.norm()));
    let first = vector
        .iter()
        .find(|x| most > 0.0 && x.norm() >= (1.0 - 1e-9) * most);
    let unit = first.copied().unwrap_or(c64::ONE);
    let share = |x: &c64| {
        if *x == unit {
            1.0
        } else {
            x.fdiv(unit).re.clamp(-1.0, 1.0) + 0.0
        }
    };
    vector.iter().map(share).collect()
}
