//! The shapes of a run, gathered for a glTF file.

mod gltf;

use std::io::{self, Write};

use glam::DVec3;
use hooke_models::picture::Shape;
use hooke_ode::{Checkpoint, CheckpointError, Resumable};
use hooke_schema::format::{exact, figure, round_step};
use serde::{Deserialize, Serialize};

use crate::{Scene, SceneError, Simulation, memory};

/// three.js keeps each key frame in a layer of a texture, and graphics cards have so many.
const MOST_FRAMES: f64 = 2048.0;
const MOST_BYTES: f64 = 1e9;
/// A place and a normal, in single precision.
const BYTES_OF_A_VERTEX: f64 = 24.0;

/// The motion of cloth or springs and of their obstacles, to be written as binary glTF.
///
/// ```
/// use hooke::export::Animation;
/// use hooke::{Moment, Run, Scene};
///
/// let scene = Scene::parse("model = { kind = 'cloth', particles = 8 }\nrun = { duration = 1, sample = 0.1 }")?;
/// let (mut animation, mut run) = (Animation::new(&scene)?, Run::new(&scene));
/// while let Some(moment) = run.advance() {
///     if moment == Moment::Row {
///         animation.record(run.simulation());
///     }
/// }
/// let mut file = Vec::new();
/// animation.write_glb(&mut file)?;
/// assert!(file.starts_with(b"glTF"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Animation {
    scene: Scene,
    /// At the start.
    shape: Shape,
    frames: Frames,
}

#[derive(Default, Serialize, Deserialize)]
struct Frames {
    times: Vec<f64>,
    /// From the first point's start, where single precision has the most digits.
    points: Vec<Vec<[f32; 3]>>,
    /// For each triangle or line, the frames in which it is whole.
    lifetimes: Vec<u32>,
}

impl Animation {
    /// For a key frame at each of the scene's samples.
    ///
    /// # Errors
    ///
    /// If the model has no shape, or the file would have over 2,048 key frames or a gigabyte.
    pub fn new(scene: &Scene) -> Result<Self, SceneError> {
        let Some(particles) = scene.model.extensions().particles else {
            let complaint = format!(
                "is {}, and only cloth and springs have a shape",
                scene.kind()
            );
            return Err(SceneError::of_key("model.kind", &complaint));
        };
        let (shape, timing) = (particles.shape(&scene.model.start()), &scene.timing);
        // A triangle that tears, or has a texture of its own, has corners of its own.
        let corners = shape.triangles.as_flattened().len() + shape.lines.as_flattened().len();
        let vertices = gltf::count_vertices(&shape) + corners * usize::from(particles.can_tear());
        let bytes = BYTES_OF_A_VERTEX * vertices as f64;
        let frames = (timing.duration / timing.sample * (1.0 - 1e-9)).ceil() + 1.0;
        let most = MOST_FRAMES.min((MOST_BYTES / bytes).floor());
        if frames > most {
            let sample = timing.duration / (most - 1.0);
            let cure = match most >= 2.0 {
                true => format!("Make it {} or more", exact(round_step(2.5 * sample))),
                false => "Use fewer particles".to_owned(),
            };
            let complaint = format!(
                "gives {frames} key frames, of up to {} GB in all. A glTF file may have \
                 {MOST_FRAMES} of them, and 1 GB. {cure}, or shorten run.duration",
                figure(frames * bytes / 1e9, 2)
            );
            return Err(SceneError::of_key("run.sample", &complaint));
        }
        if let Some(lack) = memory::lack((1.5 * frames * bytes) as usize) {
            let complaint = format!("gives an animation that needs {lack}; make it larger");
            return Err(SceneError::of_key("run.sample", &complaint));
        }
        Ok(Self {
            frames: Frames {
                lifetimes: vec![0; shape.triangles.len() + shape.lines.len()],
                ..Frames::default()
            },
            scene: scene.clone(),
            shape,
        })
    }

    /// The count of its key frames.
    pub fn frames(&self) -> usize {
        self.frames.times.len()
    }

    fn origin(&self) -> DVec3 {
        self.shape.points[0].into()
    }

    /// The file's time, which runs forward from 0.
    fn elapsed(&self, t: f64) -> f32 {
        (t - self.scene.start_time()).abs() as f32
    }

    /// Adds a key frame, if the simulation is of its scene and has moved on.
    pub fn record(&mut self, simulation: &Simulation) {
        let (t, origin) = (simulation.time(), self.origin());
        let is_later =
            (self.frames.times.last()).is_none_or(|&last| self.elapsed(t) > self.elapsed(last));
        let shape = simulation
            .shape()
            .filter(|own| own.points.len() == self.shape.points.len());
        let Some(shape) = shape.filter(|_| is_later) else {
            return;
        };
        let near = |&point: &[f64; 3]| (DVec3::from(point) - origin).as_vec3().to_array();
        self.frames.times.push(t);
        self.frames
            .points
            .push(shape.points.iter().map(near).collect());
        // Those that are left keep their order.
        let mut left = gltf::elements(&shape).peekable();
        for (element, lifetime) in gltf::elements(&self.shape).zip(&mut self.frames.lifetimes) {
            *lifetime += u32::from(left.next_if_eq(&element).is_some());
        }
    }

    /// Writes it as a `.glb` file, with y up. Each key frame is a morph target.
    ///
    /// # Errors
    ///
    /// If writing fails, or it has no key frame.
    pub fn write_glb(&self, file: impl Write) -> io::Result<()> {
        match self.frames() {
            0 => Err(io::Error::other("the animation has no key frame")),
            _ => gltf::write(self, file),
        }
    }
}

impl Resumable for Animation {
    fn save_to(&self, checkpoint: &mut Checkpoint) {
        self.scene
            .setup()
            .save(checkpoint, "animation", &self.frames);
    }

    fn resume_from(&mut self, checkpoint: &Checkpoint) -> Result<(), CheckpointError> {
        self.frames = self.scene.setup().load(checkpoint, "animation")?;
        Ok(())
    }
}
