//! A random scene of each kind, in any units.

use std::f64::consts::TAU;

/// What a metre, a second and a kilogram count as.
#[derive(Clone, Copy)]
pub struct Units {
    pub length: f64,
    pub time: f64,
    pub mass: f64,
}

impl Units {
    pub const SI: Self = Self {
        length: 1.0,
        time: 1.0,
        mass: 1.0,
    };

    /// Writes a value in SI units that has these powers of the mass, the length and the time.
    fn of(self, value: f64, [mass, length, time]: [i32; 3]) -> String {
        format!(
            "{:e}",
            value * self.mass.powi(mass) * self.length.powi(length) * self.time.powi(time)
        )
    }
}

const NUMBER: [i32; 3] = [0, 0, 0];
const MASS: [i32; 3] = [1, 0, 0];
const LENGTH: [i32; 3] = [0, 1, 0];
const RATE: [i32; 3] = [0, 0, -1];
const SPEED: [i32; 3] = [0, 1, -1];
const ACCELERATION: [i32; 3] = [0, 1, -2];
const FORCE: [i32; 3] = [1, 1, -2];
const STIFFNESS: [i32; 3] = [1, 0, -2];
const TORQUE: [i32; 3] = [1, 2, -2];

pub struct Dice<'a>(std::slice::Iter<'a, f64>);

impl<'a> Dice<'a> {
    pub fn new(throws: &'a [f64]) -> Self {
        Self(throws.iter())
    }

    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.0.next().expect("there are enough throws")
    }

    pub fn decades(&mut self, low: f64, high: f64) -> f64 {
        10.0_f64.powf(self.between(low, high))
    }

    fn count(&mut self, low: usize, high: usize) -> usize {
        self.between(low as f64, high as f64 + 1.0) as usize
    }

    /// Zero half of the time.
    fn maybe(&mut self, high: f64) -> f64 {
        self.between(-high, high).max(0.0)
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.count(0, choices.len() - 1)].clone()
    }

    fn one(&mut self, units: Units, powers: [i32; 3], low: f64, high: f64) -> String {
        units.of(self.between(low, high), powers)
    }

    fn list(
        &mut self,
        count: usize,
        units: Units,
        powers: [i32; 3],
        [low, high]: [f64; 2],
    ) -> String {
        let items: Vec<String> = (0..count)
            .map(|_| self.one(units, powers, low, high))
            .collect();
        format!("[{}]", items.join(", "))
    }
}

pub struct Case {
    /// The inside of its `model` table.
    pub model: String,
    pub duration: f64,
    /// A shift of the start by this changes nothing.
    pub period: f64,
    /// The `solver` table of a far finer run.
    pub fine: String,
    pub tolerance: f64,
    pub takes_obstacles: bool,
    /// Runs of components: how many, and their powers of the length and the time.
    layout: Vec<(usize, [i32; 2])>,
}

impl Case {
    /// For a smooth model under an adaptive method, with so many positions of this power of length.
    fn new(model: String, duration: f64, positions: usize, length: i32) -> Self {
        Self {
            model,
            duration,
            period: 1.0,
            fine: "{ method = 'tsit5', rtol = 1e-13 }".to_owned(),
            tolerance: 1e-5,
            takes_obstacles: false,
            layout: vec![(positions, [length, 0]), (positions, [length, -1])],
        }
    }

    pub fn dimensions(&self) -> impl Iterator<Item = [i32; 2]> {
        self.layout
            .iter()
            .flat_map(|&(count, powers)| std::iter::repeat_n(powers, count))
    }
}

pub fn string(dice: &mut Dice, u: Units) -> Case {
    let (beads, frequency, height) = (dice.count(1, 30), dice.between(0.5, 8.0), u.of(0.1, LENGTH));
    let sine = format!(
        "{{ drive = 'sine', amplitude = {height}, frequency = {} }}",
        u.of(frequency, RATE)
    );
    let starts = [
        format!(
            "start = {{ shape = 'pluck', at = {}, height = {height} }}",
            dice.between(0.1, 0.9)
        ),
        format!(
            "start = {{ shape = 'mode', number = {}, height = {height} }}",
            dice.count(1, beads)
        ),
        format!(
            "start = {{ shape = 'gaussian', at = {}, height = {height} }}",
            dice.between(0.3, 0.7)
        ),
        format!("velocity = {}", dice.list(beads, u, SPEED, [-1.0, 1.0])),
    ];
    let model = format!(
        "kind = 'string', beads = {beads}, length = {}, density = {}, tension = {}, gravity = {}, \
         damping = {}, left = {}, right = '{}', {}",
        dice.one(u, LENGTH, 0.5, 2.0),
        dice.one(u, [1, -1, 0], 0.02, 0.2),
        dice.one(u, FORCE, 0.5, 3.0),
        u.of(dice.maybe(10.0), ACCELERATION),
        u.of(dice.maybe(1.0), RATE),
        dice.pick(&["'fixed'", "'free'", &sine]),
        dice.pick(&["fixed", "free", "absorbing"]),
        dice.pick(&starts),
    );
    Case {
        period: 1.0 / frequency,
        fine: "{ method = 'dop853', rtol = 1e-12 }".to_owned(),
        tolerance: 1e-3,
        ..Case::new(model, dice.between(1.0, 6.0), beads, 1)
    }
}

fn rods(dice: &mut Dice, u: Units, count: usize) -> String {
    format!(
        "angles = {}, velocities = {}, lengths = {}, masses = {}, gravity = {}, damping = {}",
        dice.list(count, u, NUMBER, [-3.0, 3.0]),
        dice.list(count, u, RATE, [-2.0, 2.0]),
        dice.list(count, u, LENGTH, [0.3, 2.0]),
        dice.list(count, u, MASS, [0.3, 3.0]),
        u.of(9.81, ACCELERATION),
        u.of(dice.maybe(3.0), RATE),
    )
}

pub fn real_string(dice: &mut Dice, u: Units) -> Case {
    let (beads, height) = (dice.count(1, 30), u.of(0.05, LENGTH));
    let model = format!(
        "kind = 'string', beads = {beads}, length = {}, density = {}, tension = {}, bending = {}, \
         alpha = {}, beta = {}, left = '{}', right = '{}', start = {{ shape = '{}', height = {height} }}",
        u.of(1.0, LENGTH),
        dice.list(beads, u, [1, -1, 0], [0.1, 1.0]),
        dice.one(u, FORCE, 0.5, 3.0),
        u.of(dice.maybe(1e-3), [1, 3, -2]),
        dice.maybe(0.3),
        dice.maybe(2.0),
        dice.pick(&["fixed", "free"]),
        dice.pick(&["fixed", "absorbing"]),
        dice.pick(&["pluck", "mode", "gaussian"]),
    );
    Case {
        fine: "{ method = 'dop853', rtol = 1e-12 }".to_owned(),
        tolerance: 1e-3,
        ..Case::new(model, dice.between(1.0, 3.0), beads, 1)
    }
}

pub fn membrane(dice: &mut Dice, u: Units) -> Case {
    let ([columns, rows], metre) = ([(); 2].map(|()| dice.count(1, 9)), u.of(1.0, LENGTH));
    let bump = format!(
        "exp(-((x/{metre} - 0.3)^2 + (y/{metre} - 0.4)^2)*{})",
        dice.between(1.0, 60.0)
    );
    let (key, size) = dice.pick(&[("start", LENGTH), ("velocity", SPEED)]);
    let model = format!(
        "kind = 'membrane', beads = [{columns}, {rows}], shape = '{}', size = {}, tension = {}, \
         density = {}, damping = {}, {key} = '{}*{bump}'",
        dice.pick(&["rectangle", "circle"]),
        dice.one(u, LENGTH, 0.5, 2.0),
        dice.one(u, STIFFNESS, 0.5, 3.0),
        dice.one(u, [1, -2, 0], 0.2, 2.0),
        u.of(dice.maybe(1.0), RATE),
        u.of(0.1, size),
    );
    Case {
        fine: "{ method = 'dop853', rtol = 1e-12 }".to_owned(),
        tolerance: 1e-4,
        ..Case::new(model, dice.between(1.0, 6.0), columns * rows, 1)
    }
}

pub fn pendulum(dice: &mut Dice, u: Units) -> Case {
    let (count, frequency) = (dice.count(1, 4), dice.between(0.2, 1.0));
    let model = format!(
        "kind = 'pendulum', {}, drive = {{ torque = {}, frequency = {} }}",
        rods(dice, u, count),
        u.of(dice.maybe(3.0), TORQUE),
        u.of(frequency, RATE)
    );
    Case {
        period: 1.0 / frequency,
        ..Case::new(model, dice.between(1.0, 2.5), count, 0)
    }
}

pub fn coupled_pendulums(dice: &mut Dice, u: Units) -> Case {
    let (count, coupling) = (dice.count(2, 8), dice.one(u, TORQUE, 0.0, 20.0));
    let model = format!(
        "kind = 'coupled-pendulums', coupling = {coupling}, {}",
        rods(dice, u, count)
    );
    Case::new(model, dice.between(1.0, 4.0), count, 0)
}

pub fn elastic_pendulum(dice: &mut Dice, u: Units) -> Case {
    // Some pass very near the pivot.
    let aside = dice.decades(-6.0, 0.0);
    let model = format!(
        "kind = 'elastic-pendulum', length = {}, mass = {}, stiffness = {}, stretch = {}, \
         angle = {}, angular_velocity = {}, gravity = {}, damping = {}",
        dice.one(u, LENGTH, 0.7, 1.5),
        dice.one(u, MASS, 0.5, 2.0),
        dice.one(u, STIFFNESS, 10.0, 100.0),
        dice.one(u, LENGTH, -0.5, 2.0),
        aside * dice.between(-2.0, 2.0),
        dice.one(u, RATE, -aside, aside),
        u.of(9.81, ACCELERATION),
        u.of(dice.maybe(1.0), RATE),
    );
    Case {
        layout: vec![(1, [1, 0]), (1, [0, 0]), (1, [1, -1]), (1, [0, -1])],
        ..Case::new(model, dice.between(0.5, 1.5), 0, 0)
    }
}

pub fn springs(dice: &mut Dice, u: Units) -> Case {
    let (count, mut particles, mut links) = (dice.count(2, 5), Vec::new(), Vec::new());
    for particle in 0..count {
        particles.push(format!(
            "{{ position = {}, velocity = {}, mass = {}, pinned = {} }}",
            dice.list(3, u, LENGTH, [-1.0, 1.0]),
            dice.list(3, u, SPEED, [-2.0, 2.0]),
            dice.one(u, MASS, 0.1, 2.0),
            particle == 0
        ));
        for other in particle.saturating_sub(2)..particle {
            let stiffness = u.of(dice.decades(1.0, 3.0), STIFFNESS);
            links.push(format!(
                "{{ between = [{other}, {particle}], stiffness = {stiffness} }}"
            ));
        }
    }
    let model = format!(
        "kind = 'springs', particle = [{}], link = [{}], gravity = {}, link_damping = {}",
        particles.join(", "),
        links.join(", "),
        u.of(9.81, ACCELERATION),
        u.of(dice.maybe(2.0), [1, 0, -1]),
    );
    Case {
        takes_obstacles: true,
        ..Case::new(model, dice.between(0.5, 2.0), 3 * count, 1)
    }
}

pub fn cloth(dice: &mut Dice, u: Units) -> Case {
    let [columns, rows] = [(); 2].map(|()| dice.count(3, 5));
    let model = format!(
        "kind = 'cloth', particles = [{columns}, {rows}], size = {}, mass = {}, pins = 'edge', \
         stiffness = {{ structural = {}, shear = {}, bend = {} }}, gravity = {}, damping = {}, \
         link_damping = {}",
        dice.list(2, u, LENGTH, [0.5, 1.5]),
        dice.one(u, MASS, 0.2, 0.5),
        dice.one(u, STIFFNESS, 20.0, 100.0),
        dice.one(u, STIFFNESS, 5.0, 20.0),
        dice.one(u, STIFFNESS, 0.0, 0.5),
        u.of(9.81, ACCELERATION),
        dice.one(u, RATE, 2.0, 6.0),
        u.of(dice.maybe(0.2), [1, 0, -1]),
    );
    Case {
        fine: "{ method = 'dop853', rtol = 1e-8 }".to_owned(),
        // `xpbd` is of first order.
        tolerance: 0.1,
        takes_obstacles: true,
        ..Case::new(model, dice.between(0.3, 0.8), 3 * columns * rows, 1)
    }
}

pub fn sticking_blocks(dice: &mut Dice, u: Units) -> Case {
    let count = dice.count(1, 5);
    let laws = [
        format!(
            "law = 'coulomb', dynamic = {}",
            dice.one(u, FORCE, 0.3, 0.8)
        ),
        format!(
            "law = 'weakening', drop = 0.1, speed = {}",
            dice.one(u, SPEED, 0.3, 2.0)
        ),
    ];
    let model = format!(
        "kind = 'blocks', count = {count}, mass = {}, driver_stiffness = {}, coupling = {}, \
         driver_speed = {}, jitter = {}, friction = {{ static = {}, {} }}",
        dice.list(count, u, MASS, [0.5, 2.0]),
        dice.list(count, u, STIFFNESS, [0.7, 2.0]),
        dice.one(u, STIFFNESS, 0.0, 4.0),
        dice.one(u, SPEED, 0.1, 0.3),
        dice.one(u, LENGTH, 0.0, 0.2),
        dice.list(count, u, FORCE, [0.9, 1.3]),
        dice.pick(&laws),
    );
    Case {
        fine: "{ method = 'dop853', rtol = 1e-12, max_step = 0.005 }".to_owned(),
        tolerance: 1e-3,
        ..Case::new(model, dice.between(14.0, 25.0), count, 1)
    }
}

pub fn rate_state_blocks(dice: &mut Dice, u: Units) -> Case {
    let count = dice.count(1, 3);
    let model = format!(
        "kind = 'blocks', count = {count}, mass = {}, driver_stiffness = {}, coupling = {}, \
         driver_speed = {}, velocity = {}, friction = {{ law = 'rate-state', normal = {}, \
         a = 0.01, b = {}, dc = {}, v_ref = {}, evolution = '{}' }}",
        dice.one(u, MASS, 0.5, 2.0),
        dice.list(count, u, STIFFNESS, [4.0, 10.0]),
        dice.one(u, STIFFNESS, 0.0, 4.0),
        u.of(0.02, SPEED),
        dice.list(count, u, SPEED, [0.01, 0.04]),
        u.of(10.0, FORCE),
        dice.between(0.005, 0.016),
        u.of(0.01, LENGTH),
        u.of(0.001, SPEED),
        dice.pick(&["aging", "slip"]),
    );
    let mut case = Case::new(model, dice.between(3.0, 8.0), count, 1);
    case.layout.push((count, [0, 1]));
    case
}

/// Predators and prey, which dip by many orders, and a lag that follows the prey.
pub fn ode(dice: &mut Dice, u: Units) -> Case {
    let model = format!(
        "kind = 'ode', parameters = {{ a = {}, b = {}, c = {}, k = {} }}, \
         start = {{ x = {}, y = {}, z = 0 }}, \
         rates = {{ x = 'x*(a - b*y)', y = 'y*(b*x - c)', z = 'k*(x - z)' }}",
        dice.one(u, RATE, 0.1, 1.0),
        dice.one(u, [0, -1, -1], 0.5, 2.0),
        dice.one(u, RATE, 0.3, 1.0),
        dice.one(u, RATE, 0.1, 3.0),
        dice.one(u, LENGTH, 0.1, 10.0),
        dice.one(u, LENGTH, 0.1, 3.0),
    );
    Case {
        layout: vec![(3, [1, 0])],
        ..Case::new(model, dice.between(50.0, 300.0), 0, 0)
    }
}

/// A damped mass in a round well that stiffens, under a steady and a swinging force.
pub fn lagrangian(dice: &mut Dice, u: Units) -> Case {
    let omega = dice.between(0.5, 3.0);
    let model = format!(
        "kind = 'lagrangian', parameters = {{ m = {}, k = {}, c = {}, g = {}, d = {}, F = {}, w \
         = {} }}, \
         start = {{ x = [{}, 0], y = [0, {}] }}, \
         lagrangian = 'm*(x_dot^2 + y_dot^2)/2 - k*(x^2 + y^2)/2 - c*sqrt(x^2 + y^2)^3 - m*g*y', \
         forces = {{ x = 'F*sin(w*t) - d*x_dot', y = '-d*y_dot' }}",
        dice.one(u, MASS, 0.5, 2.0),
        dice.one(u, STIFFNESS, 1.0, 10.0),
        dice.one(u, [1, -1, -2], 0.0, 3.0),
        dice.one(u, ACCELERATION, 1.0, 10.0),
        u.of(dice.maybe(8.0), [1, 0, -1]),
        u.of(dice.maybe(2.0), FORCE),
        u.of(omega, RATE),
        u.of(dice.maybe(1.0), LENGTH),
        u.of(dice.maybe(1.0), SPEED),
    );
    Case {
        period: TAU / omega,
        ..Case::new(model, dice.between(3.0, 20.0), 2, 1)
    }
}
