//! A scene's pictures, for an animation.

use hooke::picture::{self, Picture, Role};
use hooke::{Halt, Simulation};
use pyo3::prelude::*;

use crate::arrays::Array;
use crate::errors::exception;
use crate::scene::Draft;
use crate::work::Work;

/// The points of a trail between two frames.
const TRAIL_POINTS: u32 = 8;
const STEPS_BETWEEN_LOOKS: u64 = 256;

/// Each shape is a row that ends with the number of its role.
#[derive(IntoPyObject)]
pub struct Frame {
    time: f64,
    /// Both ends and the radius. A sphere is a rod of no length.
    rods: Array,
    triangles: Array,
    /// The red, green and blue of each triangle, or NaN for those of its role.
    colors: Array,
    magnification: f64,
    labels: Vec<([f64; 3], String)>,
    /// The places of all the tracers, at each moment since the last frame.
    trails: Vec<Array>,
}

fn number(role: Role) -> f64 {
    match role {
        Role::Body => 0.0,
        Role::Support => 2.0,
        Role::Actuator => 3.0,
        Role::Link | Role::Family(_) | Role::Strain(_) => 1.0,
    }
}

fn frame(simulation: &Simulation, picture: &mut Picture, trails: Vec<Array>) -> Frame {
    picture.clear();
    simulation.draw(picture);
    let balls = picture
        .spheres
        .iter()
        .map(|own| ([own.center; 2], own.radius, own.role));
    let rods = picture
        .rods
        .iter()
        .map(|own| (own.ends, own.radius, own.role));
    let rods = rods
        .chain(balls)
        .flat_map(|(ends, radius, role)| ends.into_iter().flatten().chain([radius, number(role)]));
    let triangles = picture.surfaces.iter().flat_map(|surface| {
        surface.triangles.iter().flat_map(|corners| {
            let points = corners.map(|corner| surface.points[corner as usize]);
            points.into_iter().flatten().chain([number(surface.role)])
        })
    });
    let colors = picture.surfaces.iter().flat_map(|surface| {
        let color = |corners: &[u32; 3]| surface.colors.get(corners[0] as usize);
        let colors = surface.triangles.iter().map(color);
        colors.flat_map(|color| {
            color.map_or([f64::NAN; 3], |own| own.map(|part| f64::from(part) / 255.0))
        })
    });
    Frame {
        colors: colors.collect(),
        magnification: simulation.magnification(),
        time: simulation.time(),
        rods: rods.collect(),
        triangles: triangles.collect(),
        labels: picture.labels.clone(),
        trails,
    }
}

/// From the scene's start, at a speed in simulated seconds to the second, or else the lab's.
#[pyfunction]
pub fn frames(
    py: Python,
    draft: &Draft,
    clip: (f64, f64, Option<f64>),
    until: f64,
    work: Work,
) -> PyResult<Vec<Frame>> {
    let (seconds, fps, speed) = clip;
    work.run(py, |observer| {
        let scene = draft.check()?;
        let (mut simulation, mut picture) = (Simulation::new(&scene), Picture::default());
        let magnifying = picture::Frame::magnifying(simulation.magnification());
        picture.frame = simulation.find_frame(None).unwrap_or(magnifying);
        let (start, speed) = (
            scene.start_time(),
            speed.unwrap_or_else(|| hooke::internal::speed(&scene)),
        );
        let count = (seconds.min((until - start).abs() / speed) * fps)
            .round()
            .max(1.0) as u32;
        let length = (speed * seconds)
            .min((until - start).abs())
            .copysign(until - start);
        let mut frames = vec![frame(&simulation, &mut picture, Vec::new())];
        for index in 0..count {
            let mut trails = Vec::new();
            for part in 1..=TRAIL_POINTS {
                let share = (f64::from(index) + f64::from(part) / f64::from(TRAIL_POINTS))
                    / f64::from(count);
                while !observer.is_cancelled() {
                    let halt =
                        simulation.advance_steps(start + share * length, STEPS_BETWEEN_LOOKS);
                    if !matches!(halt.map_err(exception)?, Halt::Paused | Halt::Event) {
                        break;
                    }
                }
                let tracers = simulation.tracers().into_iter();
                trails.push(
                    tracers
                        .flat_map(|own| picture.frame.stretched(own))
                        .collect(),
                );
                observer.report(share);
            }
            frames.push(frame(&simulation, &mut picture, trails));
        }
        Ok(frames)
    })
}
