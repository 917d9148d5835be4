//! Reading the `[[measure]]` tables.

use std::cell::RefCell;
use std::f64::consts::TAU;

use hooke_expr::spelling::suggest;
use hooke_expr::{Expression, invalid_name_reason};
use hooke_models::meter::{Request, Wanted};
use hooke_schema::format::{exact, figure};
use hooke_schema::key::{Allowed, Form, Key};
use hooke_schema::{Checked, Section};

use super::{AtFirings, MOST_FOR_MULTIPLIERS, Measures, OfFirings, Source, Statistic};
use crate::quantity::{Label, Resolver, Variable};
use crate::scene::event::{self, Event};
use crate::scene::timing::Timing;

const MOST_MEASURES: usize = 100;
/// A meter would take many more within one step for noise.
const MOST_CYCLES_AT_ONCE: f64 = 4000.0;
const KINDS: [&str; 14] = [
    "max",
    "min",
    "mean",
    "rms",
    "amplitude",
    "period",
    "harmonic",
    "count",
    "interval",
    "first",
    "last",
    "rate",
    "lyapunov",
    "floquet",
];
/// In the order of the first of those.
const STATISTICS: [Statistic; 6] = [
    Statistic::Max,
    Statistic::Min,
    Statistic::Mean,
    Statistic::Rms,
    Statistic::Amplitude,
    Statistic::Period,
];

static NAME: Key = Key::new(
    "name",
    Form::Other("a name"),
    "What results call it. `run.record` can name it too.",
);
static KIND: Key = Key::new("kind", Form::Word(&KINDS), "What is worked out.");
static OF: Key = Key::new("of", Form::Other("a quantity"), "What is measured.").or_else("none");
static AT: Key = Key::new(
    "at",
    Form::Other("an event's name"),
    "It is worked out over that event's firings.",
)
.or_else("none");
static FREQUENCY: Key = Key::number(
    "frequency",
    Allowed::Positive,
    "Hz",
    "Of a `harmonic`. It may be an expression of the parameters.",
)
.or_else("none");
static AFTER: Key = Key::number(
    "after",
    Allowed::Any,
    "s",
    "The time from which it counts. It may be an expression of the parameters.",
)
.or_else("the start");
pub static MEASURE: Key = Key::new(
    "measure",
    Form::Tables(&[&NAME, &KIND, &OF, &AT, &FREQUENCY, &AFTER]),
    "A number that sums up the run.",
);

/// A quantity, with the parameters of its expression.
type Measured = (Expression, Vec<Variable>);

struct Reader<'a> {
    resolver: &'a Resolver<'a>,
    timing: &'a Timing,
    events: &'a [Event],
    all: Measures,
    labels: Vec<Label>,
}

impl Measures {
    pub(in crate::scene) fn read(
        root: &Section,
        resolver: &Resolver,
        timing: &Timing,
        events: &[Event],
    ) -> Checked<Self> {
        root.limit(&MEASURE, MOST_MEASURES)?;
        let mut reader = Reader {
            resolver,
            timing,
            events,
            all: Self::default(),
            labels: Vec::new(),
        };
        (root.tables(&MEASURE)?.iter()).try_for_each(|table| reader.read(table))?;
        Ok(Self {
            labels: reader.labels.into(),
            ..reader.all
        })
    }
}

/// Refuses the keys that mean nothing to a kind, and asks for those that it needs.
fn check_keys(table: &Section, kind: &str) -> Checked<()> {
    let (needed, optional): (&[&Key], &[&Key]) = match kind {
        "period" => (&[&OF], &[&AFTER]),
        "harmonic" => (&[&OF, &FREQUENCY], &[&AFTER]),
        "count" | "interval" => (&[&AT], &[&AFTER]),
        "first" | "last" | "rate" => (&[&OF, &AT], &[&AFTER]),
        "lyapunov" => (&[], &[&AFTER]),
        "floquet" => (&[], &[]),
        _ => (&[&OF], &[&AT, &AFTER]),
    };
    for (key, what) in [
        (&OF, "the quantity to measure, in quotes"),
        (&AT, "the name of an [[event]], in quotes"),
        (&FREQUENCY, "it in hertz, as \"w/(2*pi)\""),
        (&AFTER, ""),
    ] {
        let is_among = |keys: &[&Key]| keys.iter().any(|own| own.name == key.name);
        if is_among(needed) && !table.has(key) {
            return table.fault(key, format!("is missing; give {what}"));
        } else if table.has(key) && !is_among(needed) && !is_among(optional) {
            return table.fault(key, format!("means nothing to `{kind}`; leave it out"));
        }
    }
    Ok(())
}

impl Reader<'_> {
    fn read(&mut self, table: &Section) -> Checked<()> {
        let place = table.pick(&KIND)?;
        let (kind, statistic, model) = (KINDS[place], STATISTICS.get(place), self.resolver.model);
        check_keys(table, kind)?;
        let (after, measured) = (self.read_after(table)?, self.read_quantity(table)?);
        let unit = (self.resolver).unit(table.text(&OF)?.unwrap_or_default().trim());
        let (source, unit) = match (kind, statistic) {
            ("lyapunov", _) => match event::discontinuity(model, self.events) {
                Some(why) => {
                    let complaint = format!("is lyapunov, which needs a smooth motion, but {why}");
                    return table.fault(&KIND, complaint);
                }
                None => (Source::Exponent { after }, "1/s"),
            },
            ("floquet", _) if model.layout().dimension() > MOST_FOR_MULTIPLIERS => {
                let complaint = format!(
                    "is floquet, which takes a state of up to {MOST_FOR_MULTIPLIERS} numbers, and \
                     this one has {}",
                    model.layout().dimension()
                );
                return table.fault(&KIND, complaint);
            }
            ("floquet", _) if model.extensions().earthquakes.is_some() => {
                return table.fault(
                    &KIND,
                    "is floquet, which blocks do not have; type their equations as an ode",
                );
            }
            ("floquet", _) => (Source::Multiplier, ""),
            ("harmonic", _) => {
                let places = self.add_harmonic(table, measured, after)?;
                self.add(table, "", Source::Amplitude(places), unit)?;
                return self.add(table, "_phase", Source::Phase(places), "rad");
            }
            (_, Some(&statistic)) if !table.has(&AT) => {
                let source = Source::Meter(statistic, self.add_request(measured, after, statistic));
                (source, if kind == "period" { "s" } else { unit })
            }
            _ => {
                let (wanted, unit) = match (kind, statistic) {
                    (_, Some(&statistic)) => (OfFirings::Statistic(statistic), unit),
                    ("count", _) => (OfFirings::Count, ""),
                    ("interval", _) => (OfFirings::Statistic(Statistic::Period), "s"),
                    ("first", _) => (OfFirings::First, unit),
                    ("last", _) => (OfFirings::Last, unit),
                    _ => (OfFirings::Rate, unit_of_rate(unit)),
                };
                self.all.at_firings.push(AtFirings {
                    events: self.read_events(table)?,
                    after,
                    expression: measured.0,
                    derived: measured.1,
                    is_unwrapped: wanted == OfFirings::Rate,
                });
                (Source::Firings(wanted, self.all.at_firings.len() - 1), unit)
            }
        };
        self.add(table, "", source, unit)
    }

    /// Without one, it is a time before all others.
    fn read_after(&self, table: &Section) -> Checked<f64> {
        let (end, direction) = (self.timing.end(), self.timing.direction);
        match self.resolver.optional_number(table, &AFTER)? {
            Some(after) if (end - after) * direction <= 0.0 => table.fault(
                &AFTER,
                format!(
                    "is not before the run's end, at {} s; make it earlier, or lengthen \
                     run.duration",
                    exact(end)
                ),
            ),
            after => Ok(after.unwrap_or(-direction * f64::INFINITY)),
        }
    }

    fn read_quantity(&self, table: &Section) -> Checked<Measured> {
        let derived = RefCell::default();
        let meaning =
            |name: &str| (self.resolver).meaning_within_a_step(name, "a measure", &derived);
        let expression = match table.has(&OF) {
            true => table.expression(OF.name, &meaning)?,
            false => Expression::constant(0.0),
        };
        Ok((expression, derived.take()))
    }

    /// All that have the name.
    fn read_events(&self, table: &Section) -> Checked<Vec<usize>> {
        let (name, events) = (table.text(&AT)?.unwrap_or_default(), self.events);
        let named: Vec<usize> = (0..events.len())
            .filter(|&own| events[own].name == name)
            .collect();
        let cure = match events {
            _ if !named.is_empty() => return Ok(named),
            [] => "The scene has none; add an [[event]] with that `name`.".to_owned(),
            _ => suggest(name, events.iter().map(|event| &*event.name).take(40)),
        };
        table.fault(
            &AT,
            format!("is `{name:.60}`, which names no event. {cure}"),
        )
    }

    /// Over the whole cycles that end with the run.
    fn add_harmonic(&mut self, table: &Section, of: Measured, after: f64) -> Checked<[usize; 2]> {
        let frequency = self
            .resolver
            .optional_number(table, &FREQUENCY)?
            .unwrap_or_default();
        let (end, direction) = (self.timing.end(), self.timing.direction);
        let time = ((end - after) * direction).min(self.timing.duration);
        let cycles = (time * frequency * (1.0 + 1e-12)).floor();
        if !(1.0..=1e7).contains(&cycles) {
            let complaint = format!(
                "gives {} cycles in the {} s that count, and must give from 1 to 1e7; change it, \
                 `after` or run.duration",
                figure(time * frequency, 3),
                figure(time, 6)
            );
            return table.fault(&FREQUENCY, complaint);
        }
        let after = end - direction * cycles / frequency;
        let products = of.0.times_cosine_and_sine(TAU * frequency);
        let places =
            products.map(|own| self.add_request((own, of.1.clone()), after, Statistic::Mean));
        for place in places.into_iter().filter(|_| cycles > MOST_CYCLES_AT_ONCE) {
            self.all.longest[place] = MOST_CYCLES_AT_ONCE / frequency;
        }
        Ok(places)
    }

    /// Returns its place.
    fn add_request(&mut self, (expression, derived): Measured, after: f64, of: Statistic) -> usize {
        use Statistic::{Amplitude, Max, Mean, Min, Period, Rms};
        let all = &mut self.all;
        let mut known = all.requests.iter().zip(&all.derived);
        let place = known.position(|(request, own)| {
            request.expression == expression && request.after == after && *own == derived
        });
        let place = place.unwrap_or_else(|| {
            all.derived.push(derived);
            all.longest.push(f64::INFINITY);
            all.requests.push(Request {
                expression,
                after,
                wanted: Wanted::default(),
            });
            all.requests.len() - 1
        });
        let wanted = &mut all.requests[place].wanted;
        wanted.least |= matches!(of, Min | Amplitude);
        wanted.greatest |= matches!(of, Max | Amplitude);
        wanted.integrals |= matches!(of, Mean | Rms | Period);
        wanted.period |= of == Period;
        place
    }

    /// Under the table's name, with a suffix.
    fn add(
        &mut self,
        table: &Section,
        suffix: &str,
        source: Source,
        unit: &'static str,
    ) -> Checked<()> {
        let Some(name) = table
            .text(&NAME)?
            .map(|name| name.trim().to_owned() + suffix)
        else {
            return table.mismatch(&NAME);
        };
        let is_taken = name == "status"
            || self.resolver.variable(&name).is_some()
            || self.labels.iter().any(|label| label.name == name);
        let reason = invalid_name_reason(&name).or(is_taken.then_some("is in the results already"));
        if let Some(why) = reason {
            let verb = if suffix.is_empty() { "is" } else { "gives" };
            return table.fault(
                &NAME,
                format!("{verb} `{name:.60}`, which {why}; choose another"),
            );
        }
        self.all.sources.push(source);
        self.labels.push(Label { name, unit });
        Ok(())
    }
}

/// It is empty where it is not known.
fn unit_of_rate(unit: &str) -> &'static str {
    match unit {
        "m" => "m/s",
        "rad" => "rad/s",
        "m/s" => "m/s²",
        "rad/s" => "rad/s²",
        "J" => "W",
        _ => "",
    }
}
