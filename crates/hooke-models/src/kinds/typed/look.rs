//! The picture of a typed model: its bodies, or else its path between axes.

use glam::{DMat3, DVec3};
use hooke_expr::{Builder, Formulas};
use hooke_schema::format::{figure, round_step};
use hooke_schema::node::{Node, Value};
use hooke_schema::{Checked, Section};

use super::Formalism;
use super::bodies::{BALL, Bodies, Body, BodyShape, Connector, MOST_BODIES, Up};
use super::expansion::{expand, parse};
use super::family::Pattern;
use super::keys::{BODIES, PATH, UP};
use super::symbols::Symbols;
use crate::picture::{Frame, Handle, Picture, Point, Role};

/// A family is drawn by at most so many members along each of its one or two indices.
const MOST_DRAWN: [usize; 2] = [1000, 48];
/// A ball's radius, in sizes of the whole picture.
const USUAL_RADIUS: f64 = 0.028;
const TRACK_RADIUS: f64 = 0.004;

pub struct Drawing {
    /// Three for each body.
    pub places: Formulas,
    /// The radii, sides and rotations of those that have them.
    pub solids: Formulas,
    pub up: Up,
    bodies: Vec<Body>,
    /// The expressions of a path, or a family's indices and name. There are none where the scene
    /// has bodies.
    pub axes: Vec<String>,
    pub is_path: bool,
    /// Where a family is drawn, each body's place in the state.
    pub members: Vec<usize>,
    /// A family has too many for that.
    leaves_trails: bool,
}

/// The variables or the coordinates, as far as three. One alone goes against the time, or with its
/// rate.
fn usual_path(symbols: &Symbols, formalism: Formalism) -> Vec<Node> {
    let names = match (formalism, &symbols.state[..]) {
        (_, [only]) => vec!["t".to_owned(), only.clone()],
        (Formalism::Rates, all) | (_, all @ [_, _]) => all.to_vec(),
        (_, all) => all[..all.len() / 2].to_vec(),
    };
    names
        .into_iter()
        .take(3)
        .map(|name| Node::new(Value::Text(name)))
        .collect()
}

impl Drawing {
    pub fn read(
        model: &Section,
        symbols: &Symbols,
        formalism: Formalism,
        builder: &mut Builder,
    ) -> Checked<Self> {
        model.limit(&BODIES, MOST_BODIES)?;
        match (
            model.list(&BODIES)?.is_empty(),
            model.has(&PATH),
            &symbols.main_family,
        ) {
            (false, true, _) => model.fault(
                &PATH,
                "cannot stand beside model.bodies; give one or the other",
            ),
            (false, ..) => Self::of_bodies(model, builder),
            _ if model.has(&UP) => {
                model.fault(&UP, "needs model.bodies; a path is ordered as it is drawn")
            }
            (_, true, _) => Self::of_path(model, model.list(&PATH)?, builder),
            (.., Some((family, first))) => Self::of_family(model, (family, *first), builder),
            _ => Self::of_path(model, &usual_path(symbols, formalism), builder),
        }
    }

    fn of_bodies(model: &Section, builder: &mut Builder) -> Checked<Self> {
        let bodies = Bodies::read(model, builder)?;
        Ok(Self {
            places: builder.formulas(&bodies.places),
            solids: builder.formulas(&bodies.solids),
            up: [Up::Y, Up::Z][model.pick(&UP)?],
            bodies: bodies.all,
            axes: Vec::new(),
            members: Vec::new(),
            is_path: false,
            leaves_trails: !bodies.has_many_balls,
        })
    }

    fn of_path(model: &Section, path: &[Node], builder: &mut Builder) -> Checked<Self> {
        if !(2..=3).contains(&path.len()) {
            return model.fault(
                &PATH,
                format!("must have 2 or 3 expressions, but has {}", path.len()),
            );
        }
        let mut places = Vec::new();
        for (index, node) in path.iter().enumerate() {
            places.extend(expand(
                builder,
                model,
                (&format!("path.{index}"), node),
                [Vec::new()],
            )?);
        }
        places.resize(3, builder.constant(0.0));
        let name = |node: &Node| {
            if let Value::Text(text) = &node.value {
                text.clone()
            } else {
                node.describe()
            }
        };
        Ok(Self {
            places: builder.formulas(&places),
            solids: builder.formulas(&[]),
            up: Up::Y,
            bodies: vec![Body::ball(Connector::None, 0.5)],
            axes: path.iter().map(name).collect(),
            members: Vec::new(),
            is_path: true,
            leaves_trails: true,
        })
    }

    /// Its values stand over its indices, as a chain, or as a field with a chain for each row.
    fn of_family(
        model: &Section,
        (family, first): (&Pattern, usize),
        builder: &mut Builder,
    ) -> Checked<Self> {
        let (names, shape) = (family.indices(), family.shape());
        let height = format!("{}[{}]", family.stem, names.join(","));
        let mut axes: Vec<String> = names.iter().rev().map(|&name| name.to_owned()).collect();
        axes.insert(1, height);
        let nodes = [0, 1, 2]
            .map(|k| Node::new(axes.get(k).cloned().map_or(Value::Number(0.0), Value::Text)));
        let parsed = nodes
            .iter()
            .map(|node| parse(builder, model, (PATH.name, node), 1));
        let (parsed, mut places, mut bodies) =
            (parsed.collect::<Checked<Vec<_>>>()?, Vec::new(), Vec::new());
        let is_drawn = |(index, count): (&(&str, usize), &usize)| {
            index
                .1
                .is_multiple_of(count.div_ceil(MOST_DRAWN[shape.len() - 1]))
        };
        let drawn = (0..family.count())
            .filter(|&member| family.values(member).iter().zip(&shape).all(is_drawn));
        let members: Vec<usize> = drawn.map(|member| first + member).collect();
        for indices in members.iter().map(|place| family.values(place - first)) {
            for axis in &parsed {
                places.push(axis.add(builder, &indices)?);
            }
            let starts_a_row = indices.last().is_some_and(|index| index.1 == 0);
            let link = if starts_a_row {
                Connector::None
            } else {
                Connector::Rod
            };
            bodies.push(Body::ball(link, 1.0));
        }
        Ok(Self {
            places: builder.formulas(&places),
            solids: builder.formulas(&[]),
            up: Up::Y,
            bodies,
            axes,
            members,
            is_path: false,
            leaves_trails: false,
        })
    }

    pub fn leaves_trails(&self) -> bool {
        self.leaves_trails
    }

    /// Whether a part may have a mass.
    pub fn is_body(&self, part: usize) -> bool {
        matches!(
            self.bodies[part].shape,
            BodyShape::Solid(_) | BodyShape::Wheel
        )
    }

    pub fn turns(&self, part: usize) -> bool {
        self.bodies[part].turns()
    }

    /// The bodies that links can join, from this part on.
    fn chain(&self, first: usize) -> impl Iterator<Item = &Body> {
        self.bodies[first..]
            .iter()
            .filter(|body| !body.shape.is_scenery())
    }

    /// The rods and springs that end at a part.
    pub fn links_at(&self, part: usize) -> Vec<Connector> {
        let links = self.chain(part).take(2).map(|body| body.link);
        links
            .filter(|link| matches!(link, Connector::Rod | Connector::Spring))
            .collect()
    }

    /// Whether a rod that ends at a part lies along a direction.
    pub fn has_rod_along(&self, part: usize, way: DVec3, places: &[Point]) -> bool {
        let place = |index: Option<usize>| index.map_or(DVec3::ZERO, |own| places[own].into());
        (part..).zip(self.chain(part).take(2)).any(|(end, body)| {
            let rod = place(Some(end)) - place(end.checked_sub(1));
            body.link == Connector::Rod && rod.cross(way).length() < 1e-2 * rod.dot(way).abs()
        })
    }

    /// Of all the bodies' places, those of the balls that nothing hangs from.
    pub fn tracers(&self, places: Vec<Point>) -> Vec<Point> {
        let is_last = |index: usize| {
            self.chain(index + 1)
                .next()
                .is_none_or(|next| next.link == Connector::None)
        };
        let leaves_trail = |index: usize| self.bodies[index].shape == BALL && is_last(index);
        places
            .into_iter()
            .enumerate()
            .filter(|(index, _)| leaves_trail(*index))
            .map(|(_, at)| at)
            .collect()
    }

    pub fn draw(&self, places: &[Point], solids: &[f64], picture: &mut Picture) {
        let frame = picture.frame;
        let shown = self
            .chain(0)
            .filter(|body| body.shape != BodyShape::None)
            .count();
        let crowding = (4.0 / shown as f64).min(1.0).sqrt();
        let (usual, mut from) = (USUAL_RADIUS * frame.size() * crowding, [0.0; 3]);
        if self
            .chain(0)
            .next()
            .is_some_and(|first| first.link != Connector::None)
        {
            picture.sphere(from, 0.4 * usual, Role::Support);
        }
        for (part, (body, &place)) in self.bodies.iter().zip(places).enumerate() {
            let at = frame.stretched(place);
            if !at.iter().all(|x| x.is_finite()) {
                continue;
            }
            match body.link {
                Connector::Rod => picture.rod(
                    from,
                    at,
                    (0.14 * usual).max(0.001 * frame.size()),
                    Role::Link,
                ),
                Connector::Spring => picture.spring(from, at, 12, 0.55 * usual),
                Connector::Track => {
                    let from = if body.shape.is_scenery() {
                        places[part - 1]
                    } else {
                        from
                    };
                    picture.rod(from, at, TRACK_RADIUS * frame.size(), Role::Support)
                }
                Connector::None => {}
            }
            let radius = usual;
            body.draw(Handle { part, at, radius }, (solids, self.up), picture);
            from = if body.shape.is_scenery() { from } else { at };
        }
        self.axes
            .iter()
            .enumerate()
            .for_each(|(axis, name)| draw_axis(&frame, axis, name, picture));
    }

    /// Moves the first `free` components of the state as little as it can, to bring a body to the
    /// target. It takes Gauss-Newton steps, damped so that they stay short where the body cannot
    /// follow. `allow` brings a state onto the constraints.
    pub fn reach(
        place: impl Fn(&[f64]) -> Point,
        allow: impl Fn(&mut [f64]),
        target: Point,
        y: &mut [f64],
        free: usize,
    ) {
        let place = |y: &[f64]| {
            let mut allowed = y.to_vec();
            allow(&mut allowed);
            DVec3::from(place(&allowed))
        };
        let (target, mut damping) = (DVec3::from(target), 1e-6);
        for _ in 0..(2000 / free).clamp(2, 40) {
            allow(y);
            let (here, before) = (place(y), y.to_vec());
            let slope = |i: usize| {
                let nudge = 1e-7 * before[i].abs().max(1.0);
                y[i] += nudge;
                let moved = place(y);
                y[i] = before[i];
                (moved - here) / nudge
            };
            let slopes: Vec<DVec3> = (0..free).map(slope).collect();
            let normal: DMat3 = slopes
                .iter()
                .map(|&s| DMat3::from_cols(s * s.x, s * s.y, s * s.z))
                .sum();
            let size: f64 = slopes.iter().map(|slope| slope.length_squared()).sum();
            let pull = (normal * size.recip() + DMat3::IDENTITY * damping).inverse()
                * (target - here)
                / size;
            y.iter_mut()
                .zip(&slopes)
                .for_each(|(value, slope)| *value += slope.dot(pull));
            if place(y).distance(target) < here.distance(target) {
                damping = (damping / 4.0).max(1e-6);
            } else {
                y.copy_from_slice(&before);
                damping *= 16.0;
            }
        }
    }
}

/// Along an edge of the frame, with marks at round values.
fn draw_axis(frame: &Frame, axis: usize, name: &str, picture: &mut Picture) {
    let (corner, size) = (frame.stretched(frame.low), frame.size());
    // The upright axis is marked on its left, the deep one on its left too, and the other below.
    let outward = if axis == 0 { 1 } else { 0 };
    let at = |value: f64, off: f64| {
        let mut at = corner;
        at[axis] = value * frame.stretch[axis];
        at[outward] -= off * size;
        at
    };
    let (low, high, radius) = (frame.low[axis], frame.high[axis], 0.0015 * size);
    picture.rod(at(low, 0.0), at(high, 0.0), radius, Role::Support);
    let step = round_step((high - low) / 2.5);
    for value in (0..8)
        .map(|k| ((low / step).ceil() + f64::from(k)) * step)
        .filter(|&value| value <= high)
    {
        picture.rod(at(value, 0.0), at(value, 0.012), radius, Role::Support);
        picture
            .labels
            .push((at(value, 0.04), figure(value + 0.0, 6)));
    }
    picture.labels.push((
        at(high + 0.05 * size / frame.stretch[axis], 0.0),
        format!("{name:.24}"),
    ));
}
