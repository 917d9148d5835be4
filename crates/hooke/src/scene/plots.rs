//! `view.plots`: the instruments that open with a scene.

use hooke_models::Model;
use hooke_ode::engine::Crossing;
use hooke_schema::format::quoted;
use hooke_schema::key::{Form, Key};
use hooke_schema::node::{Node, Value};
use hooke_schema::{Checked, Section};

use super::event::{DIRECTION, DIRECTIONS};
use super::overlay::Overlay;
use crate::quantity::{Quantity, Resolver};

pub const MOST_PLOTS: usize = 12;
const MOST_CURVES: usize = 8;

macro_rules! instruments {
    ($($variant:ident $name:literal $title:literal [$($key:ident)*],)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Instrument {
            $($variant,)*
        }

        impl Instrument {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            const NAMES: &[&str] = &[$($name),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub fn title(self) -> &'static str {
                match self { $(Self::$variant => $title,)* }
            }

            fn takes(self, key: &Key) -> bool {
                let keys: &[&Key] = match self { $(Self::$variant => &[$(&$key),*],)* };
                keys.iter().any(|taken| taken.name == key.name)
            }
        }
    };
}

instruments! {
    Time "time" "Against time" [Y DATA],
    Phase "phase" "Phase plot" [X Y DATA],
    Energy "energy" "Energy bars" [],
    Drift "drift" "Energy drift" [],
    Spectrum "spectrum" "Spectrum" [Y],
    Poincare "poincare" "Poincaré section" [X Y WHEN DIRECTION],
    Lyapunov "lyapunov" "Lyapunov exponent" [],
    Step "step" "Step size" [],
    Theory "theory" "Theory" [],
    Slips "slips" "Where and when" [],
    Magnitudes "magnitudes" "Gutenberg-Richter" [],
    Error "error" "Error in the race" [],
}

static KIND: Key = Key::new("kind", Form::Word(Instrument::NAMES), "The instrument.");
static X: Key = Key::new(
    "x",
    Form::Other("a quantity"),
    "Across, in `phase` and `poincare`.",
)
.or_else("a position");
static Y: Key = Key::new(
    "y",
    Form::Other("a quantity, or a list of them"),
    "Up, in `time`, `phase` and `poincare`; the signal of a `spectrum`.",
)
.or_else("that position; its velocity against `x`");
static WHEN: Key = Key::new(
    "when",
    Form::Other("an expression"),
    "A `poincare` section has a point where this crosses zero.",
)
.or_else("the drive's phase, or another position");
static RISING: Key = Key {
    help: "Which crossings count.",
    ..Key::new(DIRECTION.name, DIRECTION.form, "").or_else("rising")
};
static DATA: Key = Key::new(
    "data",
    Form::Other("a table of `file`, `x` and `y`, or a list of them"),
    "Measured points to lay over a `time` or `phase` plot.",
)
.or_else("none");
pub static PLOTS: Key = Key::new(
    "plots",
    Form::Tables(&[&KIND, &X, &Y, &WHEN, &RISING, &DATA]),
    "The instruments that open with the scene.",
);

#[derive(Clone, Debug, PartialEq)]
pub struct Plot {
    pub instrument: Instrument,
    pub x: Option<Quantity>,
    pub y: Vec<Quantity>,
    pub when: Option<Quantity>,
    pub crossing: Crossing,
    pub data: Vec<Overlay>,
}

impl Instrument {
    /// Why it cannot measure the model, if it cannot.
    pub(crate) fn unsupported_reason(self, model: &dyn Model) -> Option<&'static str> {
        match self {
            Self::Energy | Self::Drift if !model.facts().has_energy() => {
                Some("an ode has no energy")
            }
            Self::Slips | Self::Magnitudes if model.extensions().earthquakes.is_none() => {
                Some("only blocks have earthquakes")
            }
            Self::Theory
                if model
                    .extensions()
                    .closed_form
                    .and_then(|model| model.theory())
                    .is_none() =>
            {
                Some(
                    "a closed form is known for an even string, for a membrane, for one pendulum \
                     without a drive, and for one block with Coulomb's friction",
                )
            }
            _ => None,
        }
    }
}

impl Plot {
    /// With the quantities that tell most about the model.
    pub(crate) fn usual(instrument: Instrument, model: &dyn Model) -> Self {
        let (names, count, main) = (
            model.layout(),
            model.layout().coordinates,
            model.layout().main_position,
        );
        let name = |index: usize| names.name(index % names.dimension());
        let (position, other) = (
            name(main),
            if count > 1 {
                name((main + count / 2 + count % 2) % count)
            } else {
                name(main)
            },
        );
        let position = if model
            .extensions()
            .earthquakes
            .is_none_or(|model| model.driver(1.0) == 0.0)
        {
            position
        } else {
            format!("{position} - driver")
        };
        let velocity = name(main + if names.dimension() > count { count } else { 1 });
        let is_driven = model.extensions().parameters.is_some_and(|model| {
            model
                .named_parameters()
                .iter()
                .any(|named| named.0 == "frequency")
        });
        let when = if is_driven {
            "sin(2*pi*frequency*t)".to_owned()
        } else {
            other
        };
        let quantity = |key: &Key, text: &str| {
            Resolver::new(model, None)
                .quantity(text)
                .ok()
                .filter(|_| instrument.takes(key))
        };
        let y = quantity(
            &Y,
            if instrument.takes(&X) {
                &velocity
            } else {
                &position
            },
        );
        Self {
            instrument,
            x: quantity(&X, &position),
            y: Vec::from_iter(y),
            when: quantity(&WHEN, &when),
            crossing: Crossing::Rising,
            data: Vec::new(),
        }
    }

    fn read(table: &Section, resolver: &Resolver) -> Checked<Self> {
        let model = resolver.model;
        let instrument = Instrument::ALL[table.pick(&KIND)?];
        if let Some(reason) = instrument.unsupported_reason(model) {
            return table.fault(
                &KIND,
                format!("cannot be {} here: {reason}", instrument.name()),
            );
        } else if let Some(key) = [&X, &Y, &WHEN, &RISING, &DATA]
            .into_iter()
            .find(|key| table.has(key) && !instrument.takes(key))
        {
            return table.fault(
                key,
                format!(
                    "means nothing to a plot of the kind {}; leave it out",
                    instrument.name()
                ),
            );
        }
        let quantity = |key: &Key, node: &Node| match &node.value {
            Value::Text(text) => resolver
                .quantity(text)
                .or_else(|error| table.mistake(key.name, node, error)),
            _ => table.mismatch(key),
        };
        let mut plot = Self::usual(instrument, model);
        for (key, slot) in [(&X, &mut plot.x), (&WHEN, &mut plot.when)]
            .into_iter()
            .filter(|(key, _)| table.has(key))
        {
            *slot = Some(quantity(key, table.node(key.name))?);
        }
        if table.has(&Y) {
            let nodes = if table.is_list(&Y) {
                table.list(&Y)?
            } else {
                std::slice::from_ref(table.node(Y.name))
            };
            if !(1..=MOST_CURVES).contains(&nodes.len()) {
                return table.fault(&Y, format!("must have from 1 to {MOST_CURVES} quantities"));
            }
            plot.y = nodes
                .iter()
                .map(|node| quantity(&Y, node))
                .collect::<Checked<_>>()?;
        }
        plot.data = Overlay::read_all(table, &DATA, MOST_CURVES)?;
        if table.has(&RISING) {
            plot.crossing = DIRECTIONS[table.pick(&RISING)?].1;
        }
        match plot
            .when
            .as_ref()
            .is_some_and(|when| when.of_state().is_none())
        {
            true => table.fault(&WHEN, "can use only the state, the parameters and t"),
            false => Ok(plot),
        }
    }

    /// As the value of `view.plots`.
    pub fn list_to_toml(plots: &[Self]) -> String {
        let tables: Vec<String> = plots.iter().map(Self::to_toml).collect();
        format!("[{}]", tables.join(", "))
    }

    /// As an inline table.
    pub fn to_toml(&self) -> String {
        let mut fields = vec![format!("kind = {}", quoted(self.instrument.name()))];
        fields.extend(self.x.iter().map(|x| format!("x = {}", quoted(&x.name))));
        let names: Vec<String> = self.y.iter().map(|y| quoted(&y.name)).collect();
        fields.extend((!names.is_empty()).then(|| format!("y = [{}]", names.join(", "))));
        for (when, named) in self
            .when
            .iter()
            .zip(DIRECTIONS.iter().filter(|named| named.1 == self.crossing))
        {
            fields.push(format!(
                "when = {}, direction = {}",
                quoted(&when.name),
                quoted(named.0)
            ));
        }
        let data: Vec<&str> = self.data.iter().map(Overlay::to_toml).collect();
        fields.extend((!data.is_empty()).then(|| format!("data = [{}]", data.join(", "))));
        format!("{{ {} }}", fields.join(", "))
    }
}

pub fn read(view: &Section, resolver: &Resolver, is_race: bool) -> Checked<Vec<Plot>> {
    if !view.has(&PLOTS) {
        return Ok(usual(resolver.model, is_race));
    }
    let (tables, mut plots) = (view.tables(&PLOTS)?, Vec::new());
    view.limit(&PLOTS, MOST_PLOTS)?;
    let is_model_changed = !view.top().node("model").is_as_written();
    for (table, node) in tables.iter().zip(view.list(&PLOTS)?) {
        match Plot::read(table, resolver) {
            // A plot of the tenth bead must not keep `--set` from leaving five.
            Err(_) if is_model_changed && node.is_as_written() => {}
            plot => plots.push(plot?),
        }
    }
    if plots.len() < tables.len() {
        view.spell(PLOTS.name, || {
            Node::parse_value(&Plot::list_to_toml(&plots)).value
        });
    }
    Ok(plots)
}

fn usual(model: &dyn Model, is_race: bool) -> Vec<Plot> {
    let plot = |instrument| Plot::usual(instrument, model);
    let against_time = |names: &mut dyn Iterator<Item = String>| Plot {
        y: names
            .filter_map(|name| Resolver::new(model, None).quantity(&name).ok())
            .collect(),
        ..plot(Instrument::Time)
    };
    let named = |names: &[&str]| against_time(&mut names.iter().map(|&name| name.to_owned()));
    let has_energy = model.facts().has_energy();
    match (is_race, model.extensions().earthquakes, has_energy) {
        (true, _, true) => vec![plot(Instrument::Error), plot(Instrument::Drift)],
        (true, _, false) => vec![plot(Instrument::Error), plot(Instrument::Time)],
        (_, Some(_), _) => vec![
            named(&["load"]),
            plot(Instrument::Slips),
            plot(Instrument::Magnitudes),
        ],
        (.., true) => vec![
            named(&["kinetic", "potential", "energy"]),
            plot(Instrument::Phase),
        ],
        (.., false) => {
            vec![against_time(
                &mut (0..model.layout().dimension().min(3)).map(|index| model.layout().name(index)),
            )]
        }
    }
}
