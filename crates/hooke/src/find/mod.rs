//! Searching a scene's keys for the values that meet a goal at the run's end.

mod extremes;
mod roots;
mod simplex;
mod trials;

use hooke_schema::format::figure;

use self::extremes::Extremes;
use self::roots::Roots;
pub(crate) use self::trials::Trial;
use self::trials::Trials;
use crate::analysis::refuse;
use crate::scene::axis::Axis;
use crate::{AnalysisError, Draft, Ensemble, Observer};

const MOST_KEYS: usize = 20;
/// The runs of a scan, for one key and for each of several; and those that may be asked for.
const USUAL_SCAN: [usize; 2] = [257, 400];
const SCANS: std::ops::RangeInclusive<usize> = 3..=1_000_000;
/// A scan that shows too much detail is made four times as fine, up to so many times.
const MOST_REFINEMENTS: usize = 3;
/// A message lists so many places.
const MOST_LISTED: usize = 5;

/// A numeric key, and the ends of its range, as numbers or expressions.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct KeyRange<'a> {
    pub key: &'a str,
    pub from: &'a str,
    pub to: &'a str,
}

/// What is sought, of quantities at the run's end.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Goal<'a> {
    /// Every value of one key at which `A == B`, or at which any other condition begins or ceases
    /// to hold.
    Where(&'a str),
    /// The greatest value of a quantity.
    Maximize(&'a str),
    /// Its least value.
    Minimize(&'a str),
}

/// Values of the keys that meet a goal.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Solution {
    /// In the order of the keys.
    pub keys: Vec<f64>,
    /// Of the quantity, at an extreme.
    pub value: Option<f64>,
}

/// A search of some keys' ranges: a scan, and then a refinement of what it shows.
///
/// ```
/// use hooke::{Draft, Goal, KeyRange, Search};
///
/// let draft = Draft::parse("model = { kind = 'ode', parameters.k = 1, start.x = 1, rates.x = '-k*x' }")?;
/// let range = KeyRange { key: "model.parameters.k", from: "0", to: "1" };
/// let search = Search::new(&draft, &[range], Goal::Where("x == 0.5"), None, &())?;
/// assert!((search.solutions()?[0].keys[0] - 2_f64.ln() / 10.0).abs() < 1e-8);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Search {
    solutions: Vec<Solution>,
    /// Why there are none.
    failure: Option<String>,
    notes: Vec<String>,
    warnings: Vec<String>,
    /// It watches the goal's quantities.
    pub(crate) ensemble: Ensemble,
    pub(crate) ranges: Vec<Axis>,
    pub(crate) scan: Vec<Trial>,
    /// The run at each solution.
    pub(crate) marks: Vec<Trial>,
}

/// The two sides of an equation, or else the whole condition.
fn sides(condition: &str) -> Vec<&str> {
    let words = || condition.split(|c: char| !c.is_alphanumeric() && c != '_');
    let is_compound = words().any(|word| matches!(word, "and" | "or" | "not"));
    let is_outside = |&(place, _): &(usize, _)| {
        let count = |bracket: char| condition[..place].matches(bracket).count();
        count('(') == count(')') && count('[') == count(']')
    };
    let signs: Vec<_> = condition
        .match_indices(['=', '<', '>', '!', '&', '|'])
        .filter(is_outside)
        .collect();
    match signs[..] {
        [(first @ last, "=")] | [(first, "="), (last, "=")]
            if last - first <= 1 && !is_compound =>
        {
            vec![condition[..first].trim(), condition[last + 1..].trim()]
        }
        _ => vec![condition.trim()],
    }
}

/// It is one if it is 0 or 1 in a few runs.
fn check_is_condition(trials: &Trials, text: &str) -> Result<(), AnalysisError> {
    let is_truth = |own: &Trial| own.values[0].is_nan() || [0.0, 1.0].contains(&own.values[0]);
    match trials
        .scan(&trials::spread(&trials.ranges, 8))?
        .0
        .iter()
        .all(is_truth)
    {
        true => Ok(()),
        false => refuse(format!(
            "`{text:.60}` is no condition; write one as `{text:.60} == 0`"
        )),
    }
}

impl Search {
    /// `scan` is the count of runs that it starts from. The scene's `[[vary]]` tables are left
    /// aside, and runs that fail are passed over.
    ///
    /// # Errors
    ///
    /// If a key, a range or a quantity is wrong, or the work is cancelled.
    pub fn new(
        draft: &Draft,
        keys: &[KeyRange],
        goal: Goal,
        scan: Option<usize>,
        observer: &dyn Observer,
    ) -> Result<Self, AnalysisError> {
        let quantities = match (goal, keys.len()) {
            (Goal::Where(condition), 1) => sides(condition),
            (Goal::Where(_), _) => {
                return refuse(
                    "a condition is met by one key. To meet several conditions by several keys, \
                     minimize the sum of their squares",
                );
            }
            (Goal::Maximize(quantity) | Goal::Minimize(quantity), 1..=MOST_KEYS) => vec![quantity],
            _ => return refuse(format!("a search takes from 1 to {MOST_KEYS} keys")),
        };
        let count = scan.unwrap_or(keys.len() * USUAL_SCAN[usize::from(keys.len() > 1)]);
        if !SCANS.contains(&count) {
            return refuse(format!(
                "a scan takes from {} to {} runs",
                SCANS.start(),
                SCANS.end()
            ));
        }
        let trials = Trials::new(draft, keys, &quantities, observer)?;
        if let (Goal::Where(_), [condition]) = (goal, &quantities[..]) {
            check_is_condition(&trials, condition)?;
        }
        let mut search = Self {
            solutions: Vec::new(),
            failure: None,
            notes: Vec::new(),
            warnings: Vec::new(),
            ensemble: trials.ensemble.clone(),
            ranges: trials.ranges.clone(),
            scan: Vec::new(),
            marks: Vec::new(),
        };
        search.run_scan(
            &trials,
            count,
            MOST_REFINEMENTS * usize::from(scan.is_none()),
        )?;
        match goal {
            _ if search
                .scan
                .iter()
                .all(|own| own.values.iter().any(|x| x.is_nan())) =>
            {
                let cure = "no run of the scan gave a number. Check the quantity and the range";
                search.failure = Some(cure.to_owned());
            }
            Goal::Where(condition) => search.find_roots(&trials, condition.trim()),
            Goal::Maximize(quantity) => search.find_extremes(&trials, quantity.trim(), -1.0),
            Goal::Minimize(quantity) => search.find_extremes(&trials, quantity.trim(), 1.0),
        }
        search.marks = search
            .solutions
            .iter()
            .take(100)
            .map(|own| trials.run(&own.keys))
            .collect();
        match observer.is_cancelled() {
            true => Err(AnalysisError::Cancelled),
            false => Ok(search),
        }
    }

    fn run_scan(
        &mut self,
        trials: &Trials,
        count: usize,
        refinements: usize,
    ) -> Result<(), AnalysisError> {
        (self.scan, self.warnings) = trials.scan(&trials::spread(&self.ranges, count))?;
        let samples: Vec<_> = self.scan.iter().map(roots::sample).collect();
        if self.ranges.len() > 1 || !roots::is_rough(&samples) {
            return Ok(());
        } else if refinements > 0 {
            return self.run_scan(trials, 4 * count - 3, refinements - 1);
        }
        self.warnings.push(format!(
            "the quantity rises and falls between neighbours among {count} runs, as under chaos or \
             in rounding, so solutions may be missed. Narrow the range, or scan more finely."
        ));
        Ok(())
    }

    fn find_roots(&mut self, trials: &Trials, condition: &str) {
        let is_equation = self.scan[0].values.len() == 2;
        let (roots, range) = (
            Roots::new(trials, self.scan.iter().map(roots::sample).collect()),
            &self.ranges[0],
        );
        let listed = |all: Vec<String>| {
            let more = if all.len() > MOST_LISTED {
                ", and more"
            } else {
                ""
            };
            format!("{}{more}", all[..all.len().min(MOST_LISTED)].join(", "))
        };
        if !roots.stretches.is_empty() {
            let all = roots.stretches.iter().map(|ends| {
                format!(
                    "from {} to {}",
                    range.spell(ends[0], 8),
                    range.spell(ends[1], 8)
                )
            });
            self.notes.push(format!(
                "`{condition}` holds in every run with {} {}. The solutions are the edges of that. A \
                 narrow exception would need a finer scan.",
                range.key,
                listed(all.collect())
            ));
        }
        if !roots.jumps.is_empty() {
            let all = roots.jumps.iter().map(|&place| range.spell(place, 8));
            self.notes.push(format!(
                "the two sides jump past each other, which is no solution, at {} = {}.",
                range.key,
                listed(all.collect())
            ));
        }
        let nearest = roots.nearest.filter(|_| is_equation).map(|[place, gap]| {
            format!(
                " The sides come nearest at {}, where they differ by {}.",
                range.spell(place, 8),
                figure(gap.abs(), 4)
            )
        });
        let what = match roots.stretches.is_empty() {
            true => format!("`{condition}` holds for no {}", range.key),
            false => format!("`{condition}` has no edge for {}", range.key),
        };
        self.failure = roots.places.is_empty().then(|| {
            format!(
                "there is no solution: {what} from {} to {}.{} Widen the range, or scan more finely",
                range.spell(range.value(0), 8),
                range.spell(range.value(1), 8),
                nearest.filter(|_| roots.stretches.is_empty()).unwrap_or_default()
            )
        });
        let solution = |place: f64| Solution {
            keys: vec![place],
            value: None,
        };
        self.solutions = roots.places.into_iter().map(solution).collect();
    }

    /// The least of the quantity times `sign`.
    fn find_extremes(&mut self, trials: &Trials, quantity: &str, sign: f64) {
        let (keys, count) = (self.ranges.len(), self.scan.len());
        let points =
            trials::shares(keys, count).zip(self.scan.iter().map(|own| sign * own.values[0]));
        let points: Vec<_> = points.filter(|own| !own.1.is_nan()).collect();
        if points.len() > 1 && points.iter().all(|own| own.1 == points[0].1) {
            return self.failure = Some(format!(
                "`{quantity}` is {} in every run of the scan, so it has no best value. Check that \
                 it depends on the keys",
                figure(sign * points[0].1, 10)
            ));
        }
        let spacing = (count as f64 - 1.0).powf(-1.0 / keys as f64).min(0.3);
        let Extremes { best, has_settled } = Extremes::new(trials, sign, points, spacing);
        for (index, range) in self.ranges.iter().enumerate() {
            let note = || {
                format!(
                    "the best {} is at an end of its range; a wider one may hold a better.",
                    range.key
                )
            };
            self.notes
                .extend([0.0, 1.0].contains(&best[0].0[index]).then(note));
        }
        let solution = |(shares, value): &(Vec<f64>, f64)| Solution {
            keys: trials::at_shares(&self.ranges, shares),
            value: Some(sign * value),
        };
        self.solutions = best.iter().map(solution).collect();
        self.failure = (!has_settled).then(|| {
            format!(
                "the search did not converge: `{quantity}` was still improving, as beside a pole. \
                 Its best value is {}, at {}. Search a narrower range around that, or fewer keys",
                figure(sign * best[0].1, 10),
                self.describe(&self.solutions[0])
            )
        });
        self.solutions.sort_by(|a, b| {
            a.keys
                .partial_cmp(&b.keys)
                .unwrap_or(std::cmp::Ordering::Equal)
        });
    }

    /// In rising order. Extremes are several only where they tie.
    ///
    /// # Errors
    ///
    /// If there is none, or the search did not converge. The text has what came nearest.
    pub fn solutions(&self) -> Result<&[Solution], AnalysisError> {
        self.failure
            .clone()
            .map_or(Ok(&self.solutions), |why| Err(AnalysisError::NotFound(why)))
    }

    /// A solution's keys with their values, in the units of their ranges.
    pub fn describe(&self, solution: &Solution) -> String {
        // The value changes only with the square of the distance from an extreme.
        let digits = if solution.value.is_some() { 6 } else { 9 };
        let pairs = self.ranges.iter().zip(&solution.keys);
        let all =
            pairs.map(|(range, &value)| format!("{} = {}", range.key, range.spell(value, digits)));
        all.collect::<Vec<_>>().join(", ")
    }

    /// What a user may not expect.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Why solutions may be missing, such as runs that failed.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}
