//! Looking along a step for a switch, or for a narrow feature that it has passed too quickly.
//!
//! The step is walked in pieces. Each is sampled on the dense output, and bounded by interval
//! arithmetic, and is cut down until those bounds show all that happens in it.

use hooke_expr::{Bounds, Feature, Formulas, Interval};
use hooke_ode::engine::{SAMPLES, Span, ZeroSearch};

use super::motion::Motion;

/// A guard is monotonic if it changes by so many times its bend. For a parabola, 5 would do.
const CHANGE_OVER_BEND: f64 = 8.0;
/// A step has passed an exponent too quickly if that has moved so far within its zone, and a
/// divisor if it has fallen and risen again by these factors.
const LEAP: f64 = 4.0;
const DIP: [f64; 2] = [8.0, 4.0];
/// Rounding is level over the shortest pieces, and so seems to resolve. It is known by asking for
/// so many cuts in a step, with so many pieces still to go.
const PATIENCE: u64 = 300;
const MOST_PIECES: f64 = 1e5;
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

/// What a piece must show of a value.
#[derive(Clone, Copy)]
enum Watch {
    /// Whether it leaves this band.
    Guard([f64; 2]),
    /// How far the feature with this index moves.
    Feature(usize),
    /// All that it does, since the margins follow from it.
    Force,
}

#[derive(Default)]
pub struct Scan {
    state: Vec<f64>,
    /// Of each operation and then each margin, at each sample of the piece.
    values: [Vec<f64>; 4],
    bounds: Vec<Bounds>,
    /// Each with its place among the values.
    watches: Vec<(usize, Watch)>,
    /// The shortest piece that each of them may ask for.
    shortest: Vec<f64>,
    unresolved: Vec<usize>,
    courses: Vec<Course>,
    search: ZeroSearch<()>,
}

/// Writes the state at a time, and adds any margins there: numbers that must stay positive.
pub type Sample<'a> = &'a mut dyn FnMut(f64, &mut [f64], &mut Vec<f64>);

/// The step that is scanned.
pub struct Path<'a> {
    pub motion: &'a Motion,
    /// Of the parameters and the branches.
    pub values: &'a [f64],
    pub bands: &'a [[f64; 2]],
    pub has_margins: bool,
    pub dimension: usize,
    pub span: Span,
    pub sample: Sample<'a>,
}

impl<'a> Path<'a> {
    fn watched(&self) -> &'a Formulas {
        if self.has_margins {
            &self.motion.watched_with_rates
        } else {
            &self.motion.watched
        }
    }

    /// Returns the count of margins.
    fn evaluate(&mut self, t: f64, state: &mut [f64], out: &mut Vec<f64>) -> usize {
        let mut margins = Vec::new();
        (self.sample)(t, state, &mut margins);
        self.watched().evaluate_all(t, state, self.values, out);
        out.extend(&margins);
        margins.len()
    }
}

/// It is positive until a value has left its band.
fn room(value: f64, [low, high]: [f64; 2]) -> f64 {
    (value - low).min(high - value).min(f64::MAX) + f64::MIN_POSITIVE
}

fn in_zone(exponent: f64) -> f64 {
    exponent.clamp(-Feature::ZONE, Feature::ZONE)
}

impl Scan {
    /// Without an allowance, the features are left alone.
    pub fn run(&mut self, mut path: Path, allowance: Option<Allowance>) -> Finding {
        let Span { start, end } = path.span;
        self.state.resize(path.dimension, 0.0);
        let margins = path.evaluate(start, &mut self.state, &mut self.values[0]);
        self.begin_watches(&path, margins, allowance.is_some());
        let rounding = 8.0 * f64::EPSILON * end.abs().max(start.abs());
        self.shortest.clear();
        self.shortest.resize(self.watches.len(), rounding);
        let (mut from, mut piece, mut rejections) = (start, (end - start).abs(), 0);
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
                (piece, rejections) = (length / 3.0, rejections + 1);
                if rejections > PATIENCE && (end - from).abs() > MOST_PIECES * length {
                    self.unresolved
                        .iter()
                        .for_each(|&output| self.shortest[output] = 4.0 * length);
                }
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

    fn begin_watches(&mut self, path: &Path, margins: usize, has_features: bool) {
        let (watched, guards, count) = (path.watched(), path.bands.len(), self.values[0].len());
        let features = 0..path.motion.features().len() * usize::from(has_features);
        self.watches.clear();
        self.watches.extend(
            path.bands
                .iter()
                .enumerate()
                .map(|(guard, &band)| (watched.output(guard), Watch::Guard(band))),
        );
        self.watches.extend(
            features
                .clone()
                .map(|k| (watched.output(guards + k), Watch::Feature(k))),
        );
        self.watches.extend(
            (path.motion.watched.count()..watched.count())
                .map(|output| (watched.output(output), Watch::Force)),
        );
        self.watches.extend(
            (count - margins..count).map(|place| (place, Watch::Guard([0.0, f64::INFINITY]))),
        );
        let sizes = features.map(|k| self.values[0][watched.output(guards + k)].abs());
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

    /// Whether the piece shows all that the guards and features do in it, as far as they can be
    /// shown.
    fn accepts(
        &mut self,
        path: &Path,
        allowance: Option<Allowance>,
        [length, rounding]: [f64; 2],
    ) -> bool {
        let sampled = |place: usize| {
            Interval::of_samples(self.values.each_ref().map(|all| all[place]), SAMPLES)
        };
        path.watched().enclose(sampled, &mut self.bounds);
        let margins = self.bounds.len()..self.values[0].len();
        self.bounds.extend(margins.map(|place| Bounds {
            range: sampled(place),
            is_smooth: true,
        }));
        let most = allowance.map_or(0.0, |allowance| allowance.progress / 2.0);
        let mut unresolved = std::mem::take(&mut self.unresolved);
        unresolved.clear();
        unresolved.extend(
            (0..self.shortest.len())
                .filter(|&output| !self.shows(path, self.watches[output], most)),
        );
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

    /// A feature may move by `most`.
    fn shows(&self, path: &Path, (place, watch): (usize, Watch), most: f64) -> bool {
        let (Bounds { range, is_smooth }, values) = (self.bounds[place], self.samples(place));
        let change = values[3] - values[0];
        let is_straight = |k: usize| {
            CHANGE_OVER_BEND * (values[k] - values[0] - SAMPLES[k] * change).abs() <= change.abs()
        };
        match watch {
            _ if values.iter().all(|value| value.is_nan()) => true,
            Watch::Force => is_smooth,
            Watch::Guard([low, high]) => {
                (low <= range.low && range.high <= high)
                    || (is_smooth && is_straight(1) && is_straight(2))
            }
            Watch::Feature(k) if path.motion.features()[k] == Feature::Exponent => {
                in_zone(range.high) - in_zone(range.low) <= most
            }
            Watch::Feature(k) => {
                self.courses[k].has_pole
                    || has_zero(values)
                    || range.gap() > HUGE
                    || range.width() <= most * range.gap()
            }
        }
    }

    /// Over the piece that ends at `to`. Returns where the step must be cut, if it must.
    fn follow_features(&mut self, path: &Path, to: f64, allowance: Allowance) -> Option<f64> {
        let (watched, guards) = (path.watched(), path.bands.len());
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

    /// The first time in a piece at which a guard is outside its band.
    fn find_switch(&mut self, path: &mut Path, piece: Span) -> Option<f64> {
        let has_left = |&(place, watch): &(usize, Watch)| match watch {
            Watch::Guard(band) if room(self.values[3][place], band) <= 0.0 => Some((place, band)),
            _ => None,
        };
        let left: Vec<_> = self.watches.iter().filter_map(has_left).collect();
        if left.is_empty() {
            return None;
        }
        let least = |values: &[f64]| {
            left.iter()
                .map(|&(place, band)| room(values[place], band))
                .fold(f64::MAX, f64::min)
        };
        let (ends, work) = ([0, 3].map(|k| least(&self.values[k])), &mut self.values[1]);
        let margin = |t: f64| {
            path.evaluate(t, &mut self.state, work);
            least(work)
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
