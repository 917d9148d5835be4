//! Looking along a step for a switch, or for a narrow feature that it has passed too quickly.
//!
//! The step is walked in pieces. Each is sampled on the dense output, and bounded by interval
//! arithmetic, and is cut down until those bounds show all that happens in it.

use hooke_expr::{Bounds, Feature, Interval};
use hooke_ode::engine::{SAMPLES, Span, ZeroSearch};

use super::motion::Motion;

/// A guard is monotonic if it changes by so many times its bend. For a parabola, 5 would do.
const CHANGE_OVER_BEND: f64 = 8.0;
/// A step has passed an exponent too quickly if that has moved so far within its zone, and a
/// divisor if it has fallen and risen again by these factors.
const LEAP: f64 = 4.0;
const DIP: [f64; 2] = [8.0, 4.0];
/// A divisor above this is about to overflow, and its quotient is nothing.
const HUGE: f64 = 1e300;

pub enum Finding {
    Nothing,
    /// Just before this time, a guard has left its branch.
    Switch(f64),
    /// The step must be taken again, only as far as this time.
    Cut(f64),
}

/// How far a step may carry the features.
#[derive(Clone, Copy)]
pub struct Allowance {
    /// Of an exponent, or of a divisor's logarithm, in a step that is cut.
    pub progress: f64,
    /// Whether the last step was cut, so that any more progress cuts this one too.
    pub is_near: bool,
    /// A divisor that reaches zero would be closed in on without end.
    pub shortest_for_a_dip: f64,
}

#[derive(Clone, Copy, Default)]
struct Course {
    progress: f64,
    /// When that passed the allowance.
    cut: Option<f64>,
    /// A divisor's size at the step's start, and its least since.
    first: f64,
    least: f64,
    has_pole: bool,
}

#[derive(Default)]
pub struct Scan {
    state: Vec<f64>,
    /// Of each operation, at each sample of the piece.
    values: [Vec<f64>; 4],
    bounds: Vec<Bounds>,
    courses: Vec<Course>,
    /// The shortest piece that each guard and feature may ask for.
    shortest: Vec<f64>,
    unresolved: Vec<usize>,
    search: ZeroSearch<()>,
}

/// The step that is scanned.
pub struct Path<'a> {
    pub motion: &'a Motion,
    /// Of the parameters and the branches.
    pub values: &'a [f64],
    pub dimension: usize,
    pub span: Span,
    pub read: &'a mut dyn FnMut(f64, &mut [f64]),
}

impl Path<'_> {
    fn evaluate(&mut self, t: f64, state: &mut [f64], out: &mut Vec<f64>) {
        (self.read)(t, state);
        self.motion.watched.evaluate_all(t, state, self.values, out);
    }

    fn band(&self, guard: usize) -> [f64; 2] {
        self.motion.staircases()[guard].band(self.values[self.motion.parameters() + guard])
    }

    /// It is positive until the guard has left its branch.
    fn margin(&self, guard: usize, values: &[f64]) -> f64 {
        let ([low, high], value) = (self.band(guard), values[self.motion.watched.output(guard)]);
        (value - low).min(high - value).min(f64::MAX) + f64::MIN_POSITIVE
    }
}

fn in_zone(exponent: f64) -> f64 {
    exponent.clamp(-Feature::ZONE, Feature::ZONE)
}

impl Scan {
    /// Without an allowance, the features are left alone.
    pub fn run(&mut self, mut path: Path, allowance: Option<Allowance>) -> Finding {
        let Span { start, end } = path.span;
        self.state.resize(path.dimension, 0.0);
        path.evaluate(start, &mut self.state, &mut self.values[0]);
        self.begin_courses(&path, allowance.is_some());
        let rounding = 8.0 * f64::EPSILON * end.abs().max(start.abs());
        self.shortest.clear();
        self.shortest.resize(
            path.motion.staircases().len() + self.courses.len(),
            rounding,
        );
        let (mut from, mut piece) = (start, (end - start).abs());
        while from != end {
            let length = piece.max(rounding).min((end - from).abs());
            let to = if length == (end - from).abs() {
                end
            } else {
                from + length.copysign(end - from)
            };
            for (k, values) in self.values.iter_mut().enumerate().skip(1) {
                let t = if k == 3 {
                    to
                } else {
                    from + SAMPLES[k] * (to - from)
                };
                path.evaluate(t, &mut self.state, values);
            }
            if !self.accepts(&path, allowance, [length, rounding]) {
                piece = length / 3.0;
                continue;
            }
            if let Some(cut) =
                allowance.and_then(|allowance| self.follow_features(&path, to, allowance))
            {
                return Finding::Cut(cut);
            } else if let Some(t) = self.find_switch(
                &mut path,
                Span {
                    start: from,
                    end: to,
                },
            ) {
                return Finding::Switch(t);
            }
            self.values.swap(0, 3);
            (from, piece) = (to, 2.0 * length);
        }
        Finding::Nothing
    }

    fn begin_courses(&mut self, path: &Path, are_followed: bool) {
        let watched = &path.motion.watched;
        let outputs = (path.motion.staircases().len()..watched.count()).filter(|_| are_followed);
        let sizes = outputs.map(|output| self.values[0][watched.output(output)].abs());
        self.courses.clear();
        self.courses.extend(sizes.map(|size| Course {
            first: size,
            least: size,
            ..Course::default()
        }));
    }

    fn samples(&self, place: usize) -> [f64; 4] {
        self.values.each_ref().map(|values| values[place])
    }

    /// Whether the piece shows all that the guards and features do in it, as far as they can be shown.
    fn accepts(
        &mut self,
        path: &Path,
        allowance: Option<Allowance>,
        [length, rounding]: [f64; 2],
    ) -> bool {
        let sampled = |place: usize| {
            Interval::of_samples(self.values.each_ref().map(|all| all[place]), SAMPLES)
        };
        path.motion.watched.enclose(sampled, &mut self.bounds);
        let most = allowance.map_or(0.0, |allowance| allowance.progress / 2.0);
        let mut unresolved = std::mem::take(&mut self.unresolved);
        unresolved.clear();
        unresolved
            .extend((0..self.shortest.len()).filter(|&output| !self.shows(path, output, most)));
        let is_accepted = unresolved
            .iter()
            .all(|&output| length <= self.shortest[output]);
        if is_accepted {
            self.shortest
                .iter_mut()
                .for_each(|own| *own = rounding.max(0.9 * *own));
            // A jump, or noise. Noise would never resolve, so its pieces are made to grow.
            unresolved.iter().for_each(|&output| {
                self.shortest[output] = self.shortest[output].max(4.0 * length)
            });
        }
        self.unresolved = unresolved;
        is_accepted
    }

    /// Of a guard, or of a feature, which may move by `most`.
    fn shows(&self, path: &Path, output: usize, most: f64) -> bool {
        let place = path.motion.watched.output(output);
        let (Bounds { range, is_smooth }, values) = (self.bounds[place], self.samples(place));
        if values.iter().all(|value| value.is_nan()) {
            return true;
        }
        let Some(k) = output.checked_sub(path.motion.staircases().len()) else {
            let ([low, high], change) = (path.band(output), values[3] - values[0]);
            let is_straight = |k: usize| {
                CHANGE_OVER_BEND * (values[k] - values[0] - SAMPLES[k] * change).abs()
                    <= change.abs()
            };
            return (low <= range.low && range.high <= high)
                || (is_smooth && is_straight(1) && is_straight(2));
        };
        match path.motion.features()[k] {
            Feature::Exponent => in_zone(range.high) - in_zone(range.low) <= most,
            Feature::Divisor => {
                self.courses[k].has_pole
                    || has_zero(values)
                    || range.gap() > HUGE
                    || range.width() <= most * range.gap()
            }
        }
    }

    /// Over the piece that ends at `to`. Returns where the step must be cut, if it must.
    fn follow_features(&mut self, path: &Path, to: f64, allowance: Allowance) -> Option<f64> {
        let (watched, guards) = (&path.motion.watched, path.motion.staircases().len());
        for (k, &feature) in path.motion.features().iter().enumerate() {
            let (values, course) = (
                self.samples(watched.output(guards + k)),
                &mut self.courses[k],
            );
            let places = values.map(|value| {
                if feature == Feature::Exponent {
                    in_zone(value)
                } else {
                    value.abs().ln()
                }
            });
            let moves = places.array_windows().map(|[a, b]| (b - a).abs());
            course.progress += moves.filter(|length| length.is_finite()).sum::<f64>();
            course.least = values
                .iter()
                .fold(course.least, |least, value| least.min(value.abs()));
            course.has_pole |= has_zero(values);
            if course.progress <= allowance.progress {
                continue;
            }
            let cut = *course.cut.get_or_insert(to);
            let has_dipped =
                DIP[0] * course.least < course.first && DIP[1] * course.least < values[3].abs();
            let must_cut = match feature {
                Feature::Exponent => allowance.is_near || course.progress > LEAP,
                Feature::Divisor => {
                    (allowance.is_near || has_dipped)
                        && !course.has_pole
                        && (cut - path.span.start).abs() > allowance.shortest_for_a_dip
                }
            };
            if must_cut && cut != path.span.end {
                return Some(cut);
            }
        }
        None
    }

    /// The first time in a piece at which a guard is outside its branch.
    fn find_switch(&mut self, path: &mut Path, piece: Span) -> Option<f64> {
        let guards = 0..path.motion.staircases().len();
        let left: Vec<usize> = guards
            .filter(|&guard| path.margin(guard, &self.values[3]) <= 0.0)
            .collect();
        if left.is_empty() {
            return None;
        }
        let least = |path: &Path, values: &[f64]| {
            left.iter()
                .map(|&guard| path.margin(guard, values))
                .fold(f64::MAX, f64::min)
        };
        let (ends, work) = (
            [0, 3].map(|k| least(path, &self.values[k])),
            &mut self.values[1],
        );
        let margin = |t: f64| {
            path.evaluate(t, &mut self.state, work);
            least(path, work)
        };
        self.search.begin(piece);
        if self.search.locate((), margin, ends) {
            return Some(self.search.zeros()[0].0);
        }
        // One that was outside from the first has been so by rounding.
        let share = (4.0 * f64::EPSILON * piece.start / piece.length())
            .abs()
            .max(1e-12);
        Some(if share < 1.0 {
            piece.start + share * piece.length()
        } else {
            piece.end
        })
    }
}

fn has_zero(values: [f64; 4]) -> bool {
    Interval::around(values).has_zero()
}
