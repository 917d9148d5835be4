//! A typed model's equations of motion, derived for people to read.

use hooke_expr::symbolic::Sum;
use hooke_expr::typeset::Math;
use hooke_schema::key::Setting;

use crate::Scene;

const MOST_COORDINATES: usize = 12;
const MOST_GIVEN: usize = 40;

/// Each side is an expression, in which `x_ddot` is the acceleration of `x`.
pub struct Equation(pub [String; 2]);

impl Equation {
    pub fn typeset(&self) -> Option<Math> {
        let [left, right] = &self.0;
        Some(Math::equation(Math::parse(left)?, Math::parse(right)?))
    }
}

pub struct Derivation {
    /// As they were typed.
    pub given: Vec<Equation>,
    /// None where they would be too long to read, or have families or the slope of measured data.
    pub derived: Option<Vec<Equation>>,
}

/// A scene's expressions, by name.
struct Typed<'a> {
    scene: &'a Scene,
    state: Vec<String>,
    constants: Vec<&'a str>,
    /// The definitions that change with the motion.
    varying: Vec<(&'a str, Sum)>,
}

impl Derivation {
    /// None for a built-in model.
    pub fn of(scene: &Scene) -> Option<Self> {
        scene.model.extensions().vocabulary?;
        let mut typed = Typed {
            scene,
            state: scene.names().take(2 * MOST_COORDINATES + 1).collect(),
            constants: Vec::new(),
            varying: Vec::new(),
        };
        let equation = |left: &str, right: &str| Equation([left, right].map(str::to_owned));
        let main = [("lagrangian", "L"), ("hamiltonian", "H")].into_iter();
        let main =
            main.flat_map(|(key, name)| typed.table(key).map(move |own| equation(name, own.1)));
        let rates = typed
            .table("rates")
            .map(|(name, text)| equation(&rate_of(name), text));
        let definitions = typed
            .table("define")
            .map(|(name, text)| equation(name, text));
        let constraints = typed
            .table("constraints")
            .map(|(_, text)| equation(text, "0"));
        let given = main.chain(rates).chain(definitions).chain(constraints);
        let given = given.take(MOST_GIVEN).collect();
        let derived = typed.define().and_then(|()| match scene.kind() {
            "ode" => Some(Vec::new()),
            _ if typed.state.len() > 2 * MOST_COORDINATES => None,
            "lagrangian" => typed.lagrange(),
            _ => typed.hamilton(),
        });
        Some(Self { given, derived })
    }
}

/// From a key of `model.rates`, which may be `x`, `x[i]`, `x'` or `dx/dt`.
fn rate_of(key: &str) -> String {
    let (stem, subscript) = key.split_at(key.find('[').unwrap_or(key.len()));
    match key.ends_with(['\'', '′']) || key.ends_with("/dt") {
        true => key.to_owned(),
        false => format!("{}_dot{subscript}", stem.trim_end_matches("_dot")),
    }
}

impl<'a> Typed<'a> {
    /// The names and the texts under a key of the model.
    fn table(&self, key: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        let controls = self.scene.controls().iter();
        controls
            .filter(move |own| own.key.name == key)
            .filter_map(|own| {
                let name = own.path.splitn(3, '.').nth(2).unwrap_or_default();
                match &own.setting {
                    Setting::Formula(text) => Some((name, &**text)),
                    _ => None,
                }
            })
    }

    fn define(&mut self) -> Option<()> {
        let controls = self.scene.controls().iter();
        let parameters = controls.filter(|own| own.key.name == "parameters");
        self.constants = parameters.filter_map(|own| own.label.as_deref()).collect();
        for (name, text) in self.table("define").filter(|_| self.scene.kind() != "ode") {
            let own = self.parse(text)?;
            match own.mentions(&|name| name == "t" || self.state.iter().any(|own| own == name)) {
                true => self.varying.push((name, own)),
                false => self.constants.push(name),
            }
        }
        Some(())
    }

    /// With the definitions that change written out.
    fn parse(&self, text: &str) -> Option<Sum> {
        Sum::parse(text, &|name| {
            let defined = self.varying.iter().find(|own| own.0 == name);
            defined
                .map(|own| own.1.clone())
                .or_else(|| self.variable(name))
        })
    }

    fn variable(&self, name: &str) -> Option<Sum> {
        self.state
            .iter()
            .any(|own| own == name)
            .then(|| Sum::name(name))
    }

    fn force_on(&self, coordinate: &str) -> Option<Sum> {
        let given = self.table("forces").find(|own| own.0 == coordinate);
        Sum::parse(given.map_or("0", |own| own.1), &|name| self.variable(name))
    }

    fn equation(&self, sides: [Sum; 2]) -> Equation {
        Equation(sides.map(|side| side.simplified().to_text(&self.constants)))
    }

    /// Each multiplier's name, and its constraint, gap or slip.
    fn rows(&self) -> Option<Vec<(String, Sum)>> {
        let constraints = self
            .table("constraints")
            .map(|(name, text)| (name.to_owned(), text));
        let controls = self
            .scene
            .controls()
            .iter()
            .filter(|own| own.key.name == "contacts");
        let contacts = controls
            .zip(self.table("contacts"))
            .filter_map(|(control, (_, text))| {
                let (role, name) = control.label.as_ref()?.split_once(" of ")?;
                let name = if role == "gap" {
                    name.to_owned()
                } else {
                    format!("{name}_friction")
                };
                self.scene.quantity(&name).is_ok().then_some((name, text))
            });
        let all = constraints.chain(contacts);
        all.map(|(name, text)| Some((name, self.parse(text)?)))
            .collect()
    }

    /// d/dt ∂L/∂q̇ = ∂L/∂q + Q + Σ λ·∂c/∂q, with the accelerations on the left.
    fn lagrange(&self) -> Option<Vec<Equation>> {
        let (lagrangian, rows) = (
            self.parse(self.table("lagrangian").next()?.1)?,
            self.rows()?,
        );
        let (coordinates, rates) = self.state.split_at(self.state.len() / 2);
        let is_rate = |name: &str| rates.iter().any(|own| own == name);
        let in_time = |name: &str| match name {
            "t" => Sum::number(1.0),
            _ if is_rate(name) => {
                Sum::name(&format!("{}_ddot", &name[..name.len() - "_dot".len()]))
            }
            _ if self.variable(name).is_some() => Sum::name(&format!("{name}_dot")),
            _ => Sum::default(),
        };
        let equation = |(coordinate, rate): (&String, &String)| {
            let change = lagrangian.slope(rate)?.derivative(&in_time)?;
            let [inertia, rest] = change.split(&|name| name.ends_with("_ddot"));
            let mut forces = lagrangian.slope(coordinate)?.plus(&rest.scaled(-1.0))?;
            forces = forces.plus(&self.force_on(coordinate)?)?;
            for (multiplier, row) in &rows {
                let slope = row.slope(if row.mentions(&is_rate) {
                    rate
                } else {
                    coordinate
                })?;
                forces = forces.plus(&slope.times(&Sum::name(multiplier))?)?;
            }
            Some(self.equation([inertia, forces]))
        };
        coordinates.iter().zip(rates).map(equation).collect()
    }

    fn hamilton(&self) -> Option<Vec<Equation>> {
        let energy = self.parse(self.table("hamiltonian").next()?.1)?;
        let (coordinates, momenta) = self.state.split_at(self.state.len() / 2);
        let mut all = Vec::new();
        for (coordinate, momentum) in coordinates.iter().zip(momenta) {
            let force = energy
                .slope(coordinate)?
                .scaled(-1.0)
                .plus(&self.force_on(coordinate)?)?;
            for (name, rate) in [(coordinate, energy.slope(momentum)?), (momentum, force)] {
                all.push(self.equation([Sum::name(&format!("{name}_dot")), rate]));
            }
        }
        Some(all)
    }
}
