//! One scene's view: its pictures, its camera, and the panes that they are drawn in.

mod free_body;
mod marks;
mod pointer;
mod tools;

use std::sync::{Arc, OnceLock};

use eframe::egui::{self, Rect, Ui, vec2};
use eframe::egui_wgpu::RenderState;
use eframe::wgpu::FilterMode;
use glam::DVec2;
use hooke::internal::{self, Instrument, Theory};
use hooke::picture::{Handle, Picture, gradient};
use tools::Tools;

use crate::camera::{Camera, Eye};
use crate::labels::Labels;
use crate::render::{DrawList, DrawListBuilder, DrawnMember, Renderer, Target};
use crate::session::Experiment;
use crate::theme::Palette;

pub struct Graphics {
    state: RenderState,
    renderer: Renderer,
    failure: Arc<OnceLock<String>>,
}

impl Graphics {
    pub fn new(state: RenderState) -> Self {
        let failure = Arc::new(OnceLock::new());
        let (of_loss, of_error) = (failure.clone(), failure.clone());
        state.device.set_device_lost_callback(move |_, message| {
            of_loss.get_or_init(|| {
                format!("the device was lost. {message}")
                    .trim_end()
                    .to_owned()
            });
        });
        state.device.on_uncaptured_error(Arc::new(move |error| {
            of_error.get_or_init(|| error.to_string());
        }));
        Self {
            renderer: Renderer::new(&state.device, &state.queue),
            state,
            failure,
        }
    }

    /// Why nothing more can be drawn, as after a driver's reset.
    pub fn failure(&self) -> Option<&str> {
        self.failure.get().map(String::as_str)
    }

    #[cfg(test)]
    pub fn lose_device(&self) {
        self.state.device.destroy();
        let _ = self
            .state
            .device
            .poll(eframe::wgpu::PollType::wait_indefinitely());
    }
}

/// A target that the interface can show.
struct Screen {
    target: Target,
    texture: egui::TextureId,
    state: RenderState,
}

impl Screen {
    fn new(
        Graphics {
            state, renderer, ..
        }: &Graphics,
        size: [u32; 2],
    ) -> Self {
        let target = renderer.target(size);
        let texture = state.renderer.write().register_native_texture(
            &state.device,
            &target.color,
            FilterMode::Linear,
        );
        Self {
            target,
            texture,
            state: state.clone(),
        }
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        self.state.renderer.write().free_texture(&self.texture);
    }
}

/// What is laid over the view.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Overlays {
    pub velocity: bool,
    pub force: bool,
    pub free_body: bool,
    pub ruler: bool,
    pub protractor: bool,
    pub stopwatch: bool,
}

/// An overlay's name, its key, and its switch.
pub type Switch = (&'static str, egui::Key, fn(&mut Overlays) -> &mut bool);

impl Overlays {
    pub const SWITCHES: [Switch; 6] = [
        ("Ruler", egui::Key::Num1, |own| &mut own.ruler),
        ("Protractor", egui::Key::Num2, |own| &mut own.protractor),
        ("Stopwatch", egui::Key::Num3, |own| &mut own.stopwatch),
        ("Free-body diagram", egui::Key::D, |own| &mut own.free_body),
        ("Velocity arrows", egui::Key::V, |own| &mut own.velocity),
        ("Net force arrows", egui::Key::A, |own| &mut own.force),
    ];
}

pub struct Stage {
    camera: Camera,
    /// The experiment's count, when the camera last looked.
    fresh_starts: u64,
    /// Of the members that are shown.
    pictures: Vec<Picture>,
    ghost: Picture,
    list: DrawList,
    screens: Vec<Screen>,
    /// Whether the pictures have changed since the screens were drawn, and the theme that they were
    /// drawn in.
    is_stale: bool,
    was_dark: bool,
    panes: Vec<Rect>,
    /// What is held, and of which member.
    held: Option<(Handle, usize)>,
    /// From the pointer to the middle of what it holds, so that taking hold moves nothing.
    grasp: DVec2,
    arrow_scales: [f64; 3],
    /// A time, and the force that the longest arrow of a free-body diagram stood for then.
    full_force: (f64, f64),
    labels: Labels,
    /// Where words were written over it in the last frame. Its own keep clear of them.
    pub captions: Vec<Rect>,
    tools: Tools,
}

fn precise(v: egui::Vec2) -> DVec2 {
    DVec2::new(v.x.into(), v.y.into())
}

/// Cuts an area into so many cells, as near to square as they can be.
pub fn cells(ui: &Ui, area: Rect, count: usize) -> Vec<Rect> {
    let cell = |columns: usize| area.size() / vec2(columns as f32, count.div_ceil(columns) as f32);
    let columns = (1..=count)
        .max_by(|&a, &b| cell(a).min_elem().total_cmp(&cell(b).min_elem()))
        .unwrap_or(1);
    let place = |index: usize| {
        let corner =
            area.min + cell(columns) * vec2((index % columns) as f32, (index / columns) as f32);
        egui::emath::GuiRounding::round_to_pixels(
            Rect::from_min_size(corner, cell(columns)),
            ui.pixels_per_point(),
        )
    };
    (0..count).map(place).collect()
}

impl Stage {
    pub fn new(experiment: &Experiment) -> Self {
        Self {
            camera: Self::first_camera(experiment),
            fresh_starts: experiment.fresh_starts,
            pictures: Vec::new(),
            ghost: Picture::default(),
            list: DrawList::default(),
            screens: Vec::new(),
            is_stale: true,
            was_dark: false,
            panes: Vec::new(),
            held: None,
            grasp: DVec2::ZERO,
            arrow_scales: [0.0; 3],
            full_force: (0.0, 0.0),
            labels: Labels::default(),
            captions: Vec::new(),
            tools: Tools::default(),
        }
    }

    fn first_camera(experiment: &Experiment) -> Camera {
        Camera::new(
            experiment.bounds(),
            experiment.frame.is_some_and(|frame| frame.has_axes),
        )
    }

    pub fn is_held(&self) -> bool {
        self.held.is_some()
    }

    pub fn reset_camera(&mut self, experiment: &Experiment) {
        self.camera = Self::first_camera(experiment);
    }

    fn eye(&self, pane: Rect) -> Eye {
        self.camera.eye(precise(pane.size()))
    }

    fn on_screen(&self, pane: Rect, point: [f64; 3]) -> Option<egui::Pos2> {
        self.eye(pane)
            .project(point.into())
            .map(|(at, _)| pane.min + vec2(at.x as f32, at.y as f32))
    }

    /// Where a member is drawn.
    fn pane_of(&self, member: usize) -> Option<Rect> {
        self.panes.get(member).or(self.panes.first()).copied()
    }

    /// Where a member's last part that can be dragged is shown.
    pub fn last_handle(&self, member: usize) -> Option<egui::Pos2> {
        let handle = self.pictures.get(member)?.handles.last()?;
        self.on_screen(self.pane_of(member)?, handle.at)
    }

    #[cfg(test)]
    pub fn place_of(&self, point: [f64; 3]) -> egui::Pos2 {
        self.on_screen(self.panes[0], point).unwrap()
    }

    /// The first pane, and the part of it that the pictures cover.
    #[cfg(test)]
    pub fn covered(&self) -> [Rect; 2] {
        let points = self.pictures.iter().flat_map(crate::camera::points_of);
        let places: Vec<_> = points
            .filter_map(|at| self.on_screen(self.panes[0], at))
            .collect();
        [self.panes[0], Rect::from_points(&places)]
    }

    #[cfg(test)]
    pub fn camera_distance(&self) -> f64 {
        self.eye(self.panes[0]).distance
    }

    /// Takes new pictures, and lets the camera follow them for so many seconds.
    pub fn update(&mut self, experiment: &Experiment, seconds: f64) {
        if std::mem::replace(&mut self.fresh_starts, experiment.fresh_starts) != self.fresh_starts {
            self.camera.tighten();
        }
        self.pictures
            .resize_with(experiment.shown().len(), Picture::default);
        for (member, picture) in experiment.shown().iter().zip(&mut self.pictures) {
            picture.clear();
            (picture.look, picture.frame) = (experiment.look, experiment.drawing_frame());
            // A racer that has blown up would cover the others.
            if !(experiment.is_race() && member.failure.is_some()) {
                member.simulation.draw(picture);
            }
        }
        self.ghost.clear();
        if internal::view(experiment.scene())
            .plots
            .iter()
            .any(|plot| plot.instrument == Instrument::Theory)
            && let Some(Theory::Pendulum(swing)) = internal::theory(experiment.leader().scene())
        {
            let angle = swing
                .small_angle_motion(experiment.origin.1, experiment.time() - experiment.origin.0);
            internal::draw_as(experiment.leader(), &[angle, 0.0], &mut self.ghost);
        }
        // A camera that moved during a drag would drag the part farther still.
        if !self.is_held() {
            let is_followed =
                |picture: &&Picture| !experiment.is_race() || self.camera.can_follow(picture);
            let followed: Vec<&Picture> = self.pictures.iter().filter(is_followed).collect();
            self.camera.follow(
                experiment.bounds(),
                &followed,
                experiment.leader().is_pulled(),
                seconds,
            );
        }
        self.is_stale = true;
    }

    /// Draws the pictures of the last update, and returns their panes. `index` picks the colour of
    /// the bodies.
    pub fn paint(
        &mut self,
        ui: &Ui,
        rect: Rect,
        index: usize,
        experiment: &Experiment,
        graphics: Option<&Graphics>,
    ) -> Vec<Rect> {
        let is_split = experiment.is_race() && internal::view(experiment.scene()).is_side_by_side;
        let has_standings =
            experiment.is_race() && !is_split && rect.height() >= marks::LEAST_HEIGHT;
        let standings = if has_standings {
            standings_height(experiment, rect).min(rect.height() / 3.0)
        } else {
            0.0
        };
        self.panes = cells(
            ui,
            rect.with_min_y(rect.top() + standings),
            if is_split { self.pictures.len() } else { 1 },
        );
        self.screens.truncate(self.panes.len());
        self.is_stale |=
            std::mem::replace(&mut self.was_dark, ui.visuals().dark_mode) != self.was_dark;
        let palette = Palette::of(ui);
        ui.painter()
            .rect_filled(rect, 0.0, crate::theme::paint(palette.sky));
        for pane in 0..self.panes.len() {
            let Some(graphics) = graphics.filter(|graphics| graphics.failure().is_none()) else {
                break;
            };
            let pixels = (self.panes[pane].size() * ui.pixels_per_point()).round();
            let size = graphics.renderer.fit([pixels.x as u32, pixels.y as u32]);
            if self
                .screens
                .get(pane)
                .is_none_or(|screen| screen.target.size != size)
            {
                self.screens.truncate(pane);
                self.screens.push(Screen::new(graphics, size));
                self.is_stale = true;
            }
            if self.is_stale {
                let body = internal::view(experiment.scene())
                    .color
                    .unwrap_or(palette.bodies[index % palette.bodies.len()]);
                let builder = DrawListBuilder {
                    camera: &self.camera,
                    eye: self.camera.eye(size.map(f64::from).into()),
                    palette,
                    body,
                    experiment,
                };
                let drawn = drawn_members(
                    &self.pictures,
                    &self.ghost,
                    experiment,
                    &palette,
                    is_split.then_some(pane),
                );
                builder.compose(&drawn, &mut self.list);
                graphics
                    .renderer
                    .draw(&self.list, &self.screens[pane].target);
            }
            let whole = Rect::from_min_max(egui::Pos2::ZERO, egui::pos2(1.0, 1.0));
            ui.painter().image(
                self.screens[pane].texture,
                self.panes[pane],
                whole,
                egui::Color32::WHITE,
            );
        }
        (self.is_stale, self.labels) = (false, Labels::default());
        self.captions
            .iter()
            .for_each(|&own| _ = self.labels.take(own));
        self.paint_scale(ui, rect, experiment);
        self.panes.clone()
    }
}

/// All the members and the ghost, or only one member.
fn drawn_members<'a>(
    pictures: &'a [Picture],
    ghost: &'a Picture,
    experiment: &'a Experiment,
    palette: &Palette,
    only: Option<usize>,
) -> Vec<DrawnMember<'a>> {
    let count = pictures.len();
    let drawn_member =
        |(index, (member, picture)): (usize, (&'a crate::session::Member, _))| DrawnMember {
            picture,
            member: Some(member).filter(|member| member.failure.is_none() || !experiment.is_race()),
            tint: match experiment.is_race() {
                true => Some(palette.bodies[experiment.colors[index]]),
                // The gradient's darkest and lightest ends would be lost on one background or the
                // other.
                false => {
                    (count > 1).then(|| gradient(0.2 + 0.72 * index as f64 / (count - 1) as f64))
                }
            },
            opacity: if member.has_ended() && count > 1 {
                0.25
            } else {
                1.0
            },
        };
    let members = experiment
        .shown()
        .iter()
        .zip(pictures)
        .enumerate()
        .filter(|(index, _)| only.is_none_or(|only| only == *index));
    let ghost = DrawnMember {
        picture: ghost,
        member: None,
        tint: Some(palette.link),
        opacity: 0.3,
    };
    members
        .map(drawn_member)
        .chain([ghost])
        .filter(|drawn_member| {
            !drawn_member.picture.handles.is_empty() || drawn_member.member.is_some()
        })
        .collect()
}

pub fn standings_text_size(rect: Rect) -> f32 {
    if rect.width() < 560.0 { 12.0 } else { 14.0 }
}

/// The room that a race's standings take over its picture.
fn standings_height(experiment: &Experiment, rect: Rect) -> f32 {
    (experiment.shown().len() + 1) as f32 * (standings_text_size(rect) + 4.0)
}
