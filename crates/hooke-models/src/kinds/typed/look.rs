//! The picture of a typed model: its bodies, or else its path between axes.

use glam::{DMat3, DVec3};
use hooke_expr::{Builder, Formulas};
use hooke_schema::format::{figure, round_step};
use hooke_schema::node::{Node, Value};
use hooke_schema::{Checked, Section};

use super::Order;
use super::expansion::{expand, parse};
use super::family::Pattern;
use super::keys::{BODIES, LINK, PATH, PLACE, RADIUS, SHAPE, SIZE};
use super::symbols::Symbols;
use crate::picture::{Frame, Handle, Picture, Point, Role};

const MOST_BODIES: usize = 10_000;
/// A family is drawn by at most so many members along each of its one or two indices.
const MOST_DRAWN: [usize; 2] = [1000, 48];
/// A ball's radius, in sizes of the whole picture.
const USUAL_RADIUS: f64 = 0.028;
const TRACK_RADIUS: f64 = 0.004;

#[derive(Clone, Copy, PartialEq)]
enum Connector {
    Rod,
    Spring,
    Track,
    None,
}

#[derive(Clone, Copy, PartialEq)]
enum BodyShape {
    Ball,
    Box,
    Pivot,
    None,
}

#[derive(Clone, Copy)]
struct Body {
    link: Connector,
    shape: BodyShape,
    size: f64,
    /// Its place among the radii, if it has one.
    radius: Option<usize>,
}

pub struct Drawing {
    /// Three for each body.
    pub places: Formulas,
    pub radii: Formulas,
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

fn read_body(table: &Section) -> Checked<Body> {
    Ok(Body {
        link: [
            Connector::Rod,
            Connector::Spring,
            Connector::Track,
            Connector::None,
        ][table.pick(&LINK)?],
        shape: [
            BodyShape::Ball,
            BodyShape::Box,
            BodyShape::Pivot,
            BodyShape::None,
        ][table.pick(&SHAPE)?],
        size: table.number(&SIZE)?,
        radius: None,
    })
}

/// The variables or the coordinates, as far as three. One alone goes against the time, or with its
/// rate.
fn usual_path(symbols: &Symbols, order: Order) -> Vec<Node> {
    let names = match (order, &symbols.state[..]) {
        (Order::First, [only]) => vec!["t".to_owned(), only.clone()],
        (Order::Second, all) if all.len() > 2 => all[..all.len() / 2].to_vec(),
        (_, all) => all.to_vec(),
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
        order: Order,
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
            (_, true, _) => Self::of_path(model, model.list(&PATH)?, builder),
            (.., Some((family, first))) => Self::of_family(model, (family, *first), builder),
            _ => Self::of_path(model, &usual_path(symbols, order), builder),
        }
    }

    fn of_bodies(model: &Section, builder: &mut Builder) -> Checked<Self> {
        static ORIGIN: Node = Node::new(Value::Number(0.0));
        let (mut places, mut bodies, mut leaves_trails) = (Vec::new(), Vec::new(), true);
        let mut radii = Vec::new();
        for table in &model.tables(&BODIES)? {
            let node = |key| {
                if table.has(key) {
                    table.node(key.name)
                } else {
                    &ORIGIN
                }
            };
            let parsed = PLACE
                .iter()
                .chain([&RADIUS])
                .map(|key| parse(builder, table, (key.name, node(key)), 1));
            let parsed = parsed.collect::<Checked<Vec<_>>>()?;
            let names = parsed.iter().flat_map(|axis| axis.free_names());
            let (family, body) = (Pattern::over(names, builder), read_body(table)?);
            if family.count() > MOST_BODIES - bodies.len() {
                return model.fault(&BODIES, format!("comes to more than {MOST_BODIES} bodies"));
            }
            let row = family.shape().get(1).copied().unwrap_or(usize::MAX);
            for member in 0..family.count() {
                for axis in &parsed[..3] {
                    places.push(axis.add(builder, &family.values(member))?);
                }
                let radius = table.has(&RADIUS).then_some(radii.len());
                radii.extend(
                    radius
                        .map(|_| parsed[3].add(builder, &family.values(member)))
                        .transpose()?,
                );
                let is_first = member == 0
                    && (family.shape().len() > 1
                        || (family.is_family() && body.link == Connector::Track));
                let link = if is_first || (member > 0 && member % row == 0) {
                    Connector::None
                } else {
                    body.link
                };
                bodies.push(Body {
                    link,
                    radius,
                    ..body
                });
            }
            leaves_trails &= !family.is_family() || body.shape != BodyShape::Ball;
        }
        Ok(Self {
            places: builder.formulas(&places),
            radii: builder.formulas(&radii),
            bodies,
            axes: Vec::new(),
            members: Vec::new(),
            is_path: false,
            leaves_trails,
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
            radii: builder.formulas(&[]),
            bodies: vec![Body {
                link: Connector::None,
                shape: BodyShape::Ball,
                size: 0.5,
                radius: None,
            }],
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
            bodies.push(Body {
                link,
                shape: BodyShape::Ball,
                size: 1.0,
                radius: None,
            });
        }
        Ok(Self {
            places: builder.formulas(&places),
            radii: builder.formulas(&[]),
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

    /// Of all the bodies' places, those of the balls that nothing hangs from.
    pub fn tracers(&self, places: Vec<Point>) -> Vec<Point> {
        let is_last = |index: usize| {
            self.bodies
                .get(index + 1)
                .is_none_or(|next| next.link == Connector::None)
        };
        let leaves_trail =
            |index: usize| self.bodies[index].shape == BodyShape::Ball && is_last(index);
        places
            .into_iter()
            .enumerate()
            .filter(|(index, _)| leaves_trail(*index))
            .map(|(_, at)| at)
            .collect()
    }

    pub fn draw(&self, places: &[Point], radii: &[f64], picture: &mut Picture) {
        let frame = picture.frame;
        let shown = self
            .bodies
            .iter()
            .filter(|body| body.shape != BodyShape::None)
            .count();
        let crowding = (4.0 / shown as f64).min(1.0).sqrt();
        let (usual, mut from) = (USUAL_RADIUS * frame.size() * crowding, [0.0; 3]);
        if self.bodies[0].link != Connector::None {
            picture.sphere(from, 0.4 * usual, Role::Support);
        }
        for (part, (body, &place)) in self.bodies.iter().zip(places).enumerate() {
            let (at, radius) = (
                frame.stretched(place),
                body.radius
                    .map_or(usual * body.size, |own| radii[own].abs()),
            );
            if !at.iter().chain([&radius]).all(|x| x.is_finite()) {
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
                    picture.rod(from, at, TRACK_RADIUS * frame.size(), Role::Support)
                }
                Connector::None => {}
            }
            match body.shape {
                BodyShape::Ball => picture.body(part, at, radius),
                BodyShape::Box => {
                    picture.cuboid(at, [1.5 * radius, radius, radius], Role::Body);
                    picture.handles.push(Handle {
                        part,
                        at,
                        radius: 1.3 * radius,
                    });
                }
                BodyShape::Pivot => picture.sphere(at, 0.4 * radius, Role::Support),
                // It counts toward the frame.
                BodyShape::None => picture.sphere(at, 0.0, Role::Support),
            }
            from = at;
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
