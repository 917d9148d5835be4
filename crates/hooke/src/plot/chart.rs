//! A user's choice of what a figure shows, and the formulas that are laid over it.

use std::cell::RefCell;

use hooke_expr::{Expression, Meaning, invalid_name_reason};

use super::{Color, Marks, Panel, Scale, Series};
use crate::scene::timing::split_list;
use crate::{AnalysisError, Scene};

/// No more curves fit a panel's legend.
const CURVES_IN_A_PANEL: usize = 10;
/// A formula is drawn through so many even points, and as many at even ratios.
const POINTS: u32 = 240;

/// What a figure of a run or a sweep shows. The default leaves all to the figure.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Chart {
    /// What it has across: a quantity, or a sweep's varied key.
    pub x: Option<String>,
    /// The quantities that it has upward. Each text may be several, with commas between them.
    pub y: Vec<String>,
    /// Formulas of what it has across, and of the scene's numbers. Where that has no plain name,
    /// they call it `x`.
    pub overlays: Vec<String>,
}

impl Chart {
    pub(super) fn upward(&self) -> Vec<&str> {
        self.y.iter().flat_map(|list| split_list(list)).collect()
    }
}

/// A formula of what a figure has across.
pub struct Overlay {
    pub text: String,
    /// That is its parameter, or else the time.
    expression: Expression,
    start: Vec<f64>,
}

impl Overlay {
    /// `across` is the text of what it is a formula of. It may read the components of the start
    /// that `stand_for_it`.
    pub fn new(
        scene: &Scene,
        text: &str,
        across: &str,
        stands_for_it: impl Fn(usize) -> bool,
    ) -> Result<Self, AnalysisError> {
        let variable = if across == "t" || invalid_name_reason(across).is_none() {
            across
        } else {
            "x"
        };
        let refuse = |why: &str| {
            AnalysisError::Refused(format!(
                "the overlay `{text:.60}` must be a formula of `{variable}` and of the scene's \
                 numbers{why}"
            ))
        };
        let derived = RefCell::default();
        let parsed = scene.with_resolver(|resolver| {
            Expression::parse(text, &|name| match name == variable && name != "t" {
                true => Ok(Meaning::Parameter(0)),
                false => resolver.meaning(name, &derived),
            })
        });
        let expression = parsed.map_err(|error| refuse(&format!(": {}", error.message)))?;
        let moves = !expression
            .over_its_components()
            .1
            .into_iter()
            .all(stands_for_it);
        if moves || !derived.borrow().is_empty() || (expression.reads_time() && variable != "t") {
            return Err(refuse(". Draw a quantity of the run as one more curve"));
        }
        Ok(Self {
            text: text.trim().to_owned(),
            expression,
            start: scene.model.start(),
        })
    }

    pub fn at(&self, x: f64) -> f64 {
        self.expression
            .evaluate_with(x, &self.start, &[x], &mut Vec::new())
    }
}

impl Panel {
    /// Lays formulas over all that it has across: for each text, its value in each of some cases,
    /// such as members. Cases that agree are drawn once.
    pub(super) fn lay_over(
        &mut self,
        texts: &[String],
        cases: usize,
        value: impl Fn(usize, usize, f64) -> f64,
    ) {
        let of_series = self
            .series
            .iter()
            .flat_map(|own| &own.points)
            .map(|point| point[0]);
        let all = of_series.chain(
            self.map
                .iter()
                .flat_map(|own| own.centers[0].iter().copied()),
        );
        let known: Vec<f64> = all.filter(|x| x.is_finite()).collect();
        let [least, most] =
            [f64::min, f64::max].map(|pick| known.iter().copied().reduce(pick).unwrap_or(0.0));
        let low = known
            .iter()
            .copied()
            .filter(|&x| x > 0.0)
            .fold(most, f64::min);
        let shares = (0..=POINTS).map(|k| f64::from(k) / f64::from(POINTS));
        let by_ratio = shares
            .clone()
            .map(|share| low * (most / low).powf(share))
            .filter(|_| most > 20.0 * low);
        let mut places: Vec<f64> = shares
            .map(|share| (1.0 - share) * least + share * most)
            .chain(by_ratio)
            .collect();
        places.sort_by(f64::total_cmp);
        for (index, text) in texts.iter().enumerate() {
            let (mut points, mut seen) = (Vec::new(), Vec::new());
            for case in 0..cases {
                let probes =
                    [1, 3, 5].map(|k| value(index, case, places[k * places.len() / 7]).to_bits());
                if !seen.contains(&probes) {
                    seen.push(probes);
                    follow(&places, |x| value(index, case, x), &mut points);
                }
            }
            self.series.push(Series {
                color: Color::Ink,
                ..Series::new(Marks::Dashes(index), points).named(text.trim())
            });
        }
    }
}

/// Adds a formula's points, with more of them where it bends, and then a break.
fn follow(places: &[f64], value: impl Fn(f64) -> f64, points: &mut Vec<[f64; 2]>) {
    let mut own: Vec<[f64; 2]> = places.iter().map(|&x| [x, value(x)]).collect();
    for _ in 0..4 {
        let is_bent = |[a, b, c]: &[[f64; 2]; 3]| {
            let chord = a[1] + (c[1] - a[1]) * (b[0] - a[0]) / (c[0] - a[0]);
            (b[1] - chord).abs()
                > 0.05 * (b[1] - a[1]).abs().max((c[1] - b[1]).abs()) + 1e-9 * b[1].abs()
        };
        let bent = own.array_windows().filter(|three| is_bent(three));
        let mut more: Vec<f64> = bent
            .flat_map(|[a, b, c]| [a[0].midpoint(b[0]), b[0].midpoint(c[0])])
            .collect();
        more.dedup();
        own.extend(more.into_iter().map(|x| [x, value(x)]));
        own.sort_by(|a, b| a[0].total_cmp(&b[0]));
    }
    points.extend(own.into_iter().chain([[f64::NAN; 2]]));
}

/// The places of the quantities in each panel, with its scale: one for each unit. Those without a
/// unit have a panel each, unless they `may_share` too.
pub fn panels_by_unit(named: &[(&str, &str)], may_share: bool) -> Vec<(Vec<usize>, Scale)> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (place, &(_, unit)) in named.iter().enumerate() {
        let has_room = |group: &&mut Vec<usize>| {
            named[group[0]].1 == unit
                && group.len() < CURVES_IN_A_PANEL
                && (may_share || !unit.is_empty())
        };
        match groups.iter_mut().find(has_room) {
            Some(group) => group.push(place),
            None => groups.push(vec![place]),
        }
    }
    let with_scale = |group: Vec<usize>| {
        let (names, unit): (Vec<&str>, _) = (
            group.iter().map(|&own| named[own].0).collect(),
            named[group[0]].1,
        );
        let (all, stem) = (
            names.join(", "),
            names[0].trim_end_matches(|c: char| c.is_ascii_digit()),
        );
        let name = match unit {
            _ if names.len() == 1 => &all,
            "J" => "energy",
            _ if stem != names[0] && names.iter().all(|own| own.starts_with(stem)) => stem,
            _ if all.len() > 30 => "value",
            _ => &all,
        };
        let scale = Scale::new(name, unit, false);
        (group, scale)
    };
    groups.into_iter().map(with_scale).collect()
}
