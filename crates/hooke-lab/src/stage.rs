//! One scene's view in the window: its picture, its camera, and the hand that drags it.

use eframe::egui::{self, Align2, CursorIcon, PointerButton, Rect, Response, Sense, Ui, vec2};
use eframe::egui_wgpu::RenderState;
use eframe::wgpu::FilterMode;
use glam::{DVec2, DVec3};
use hooke::internal::{Handle, Picture, Point, figure};

use crate::camera::{Camera, Eye};
use crate::panels::caption;
use crate::render::{Composer, Renderer, Shot, Target};
use crate::session::Experiment;
use crate::theme::{Palette, paint};

/// How near to a part, in points, the pointer can take hold of it.
const GRASP: f64 = 9.0;

pub struct Graphics {
    state: RenderState,
    renderer: Renderer,
}

impl Graphics {
    pub fn new(state: RenderState) -> Self {
        Self { renderer: Renderer::new(&state.device, &state.queue), state }
    }
}

pub struct Stage {
    camera: Camera,
    pictures: Vec<Picture>,
    shot: Shot,
    target: Option<(Target, egui::TextureId)>,
    held: Option<Handle>,
    /// From the pointer to the middle of what it holds, so that taking hold moves nothing.
    grasp: DVec2,
}

#[derive(Default)]
pub struct Touch {
    pub is_pressed: bool,
    /// A part, and where it is dragged to.
    pub drag: Option<(usize, Point)>,
    pub click: Option<usize>,
}

fn precise(v: egui::Vec2) -> DVec2 {
    DVec2::new(v.x.into(), v.y.into())
}

impl Stage {
    pub fn new(experiment: &Experiment) -> Self {
        Self {
            camera: Camera::new(experiment.bounds()),
            pictures: Vec::new(),
            shot: Shot::default(),
            target: None,
            held: None,
            grasp: DVec2::ZERO,
        }
    }

    pub fn is_held(&self) -> bool {
        self.held.is_some()
    }

    pub fn reset_camera(&mut self, experiment: &Experiment) {
        self.camera = Camera::new(experiment.bounds());
    }

    pub fn show(
        &mut self,
        ui: &Ui,
        rect: Rect,
        index: usize,
        experiment: &Experiment,
        graphics: Option<&Graphics>,
    ) -> Touch {
        let response = ui.interact(rect, ui.scope_id().with(("stage", index)), Sense::click_and_drag());
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, "View"));
        if experiment.time() == experiment.scene().start_time() {
            self.camera.tighten();
        }
        self.pictures.resize_with(experiment.members.len(), Picture::default);
        for (member, picture) in experiment.members.iter().zip(&mut self.pictures) {
            picture.clear();
            (picture.look, picture.frame) = (experiment.look, experiment.frame.unwrap_or_default());
            member.simulation.draw(picture);
        }
        // A camera that moved under the hand would drag the part farther still.
        if !self.is_held() {
            self.camera.follow(
                experiment.bounds(),
                &self.pictures,
                experiment.leader().is_pulled(),
                ui.input(|input| input.stable_dt).into(),
            );
        }
        let palette = Palette::of(ui);
        if let Some(graphics) = graphics {
            let body =
                experiment.scene().view().color.unwrap_or(palette.bodies[index % palette.bodies.len()]);
            let pixels = (rect.size() * ui.pixels_per_point()).round();
            let size = graphics.renderer.fit([pixels.x as u32, pixels.y as u32]);
            let eye = self.camera.eye(DVec2::from(size.map(f64::from)));
            Composer { camera: &self.camera, eye, palette, body }.compose(
                experiment,
                &self.pictures,
                &mut self.shot,
            );
            let whole = Rect::from_min_max(egui::Pos2::ZERO, egui::pos2(1.0, 1.0));
            ui.painter().image(self.render(graphics, size), rect, whole, egui::Color32::WHITE);
        }
        let (font, painter) = (egui::TextStyle::Small.resolve(ui.style()), ui.painter_at(rect));
        let (eye, labels) = (self.camera.eye(precise(rect.size())), &self.pictures[0].labels);
        for (at, text) in labels.iter().filter_map(|(at, text)| Some((eye.project((*at).into())?.0, text))) {
            let place = rect.min + vec2(at.x as f32, at.y as f32);
            painter.text(place, Align2::CENTER_CENTER, text, font.clone(), paint(palette.link));
        }
        if labels.is_empty() {
            let scale = format!("grid {} m", figure(self.shot.grid_spacing, 1));
            painter.text(
                rect.right_bottom() - vec2(8.0, 6.0),
                Align2::RIGHT_BOTTOM,
                scale,
                font,
                paint(palette.link),
            );
        }
        caption::legend(ui, rect, experiment, self.shot.full_strain);
        self.respond(ui, &response, experiment)
    }

    fn render(&mut self, Graphics { state, renderer }: &Graphics, size: [u32; 2]) -> egui::TextureId {
        if let Some((_, outgrown)) = self.target.take_if(|(target, _)| target.size != size) {
            state.renderer.write().free_texture(&outgrown);
        }
        let (target, texture) = self.target.get_or_insert_with(|| {
            let target = renderer.target(size);
            let texture = state.renderer.write().register_native_texture(
                &state.device,
                &target.color,
                FilterMode::Nearest,
            );
            (target, texture)
        });
        renderer.draw(&self.shot, target);
        *texture
    }

    fn handle_at(&self, eye: &Eye, pixel: DVec2) -> Option<Handle> {
        let gap = |handle: &Handle| {
            let (at, scale) = eye.project(handle.at.into())?;
            let (distance, radius) = (at.distance(pixel), handle.radius * scale);
            // A point of the cloth wins over the sphere that it lies on.
            (distance < radius + GRASP).then_some((distance + radius, *handle))
        };
        // Members may differ in their number of parts, and it is the first that gets posed.
        let last_part = self.pictures.first()?.handles.last()?.part;
        let handles = self
            .pictures
            .iter()
            .flat_map(|picture| &picture.handles)
            .filter(|handle| handle.part <= last_part);
        handles.filter_map(gap).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, handle)| handle)
    }

    fn respond(&mut self, ui: &Ui, response: &Response, experiment: &Experiment) -> Touch {
        let eye = self.camera.eye(precise(response.rect.size()));
        let pixel = |position: egui::Pos2| precise(position - response.rect.min);
        let (pressed_at, is_primary, is_shifted) = ui.input(|input| {
            (input.pointer.press_origin(), input.pointer.primary_down(), input.modifiers.shift)
        });
        let is_pressed = response.is_pointer_button_down_on();
        if !(is_pressed && is_primary) {
            self.held = None;
        } else if ui.input(|input| input.pointer.primary_pressed()) && !is_shifted {
            self.held = pressed_at.and_then(|position| self.handle_at(&eye, pixel(position)));
            let center = self.held.and_then(|handle| eye.project(handle.at.into()));
            self.grasp = center
                .zip(pressed_at)
                .map_or(DVec2::ZERO, |((center, _), position)| center - pixel(position));
        }
        if let Some(handle) = self.held {
            ui.ctx().set_cursor_icon(CursorIcon::Grabbing);
            let normal = if experiment.leader().is_pulled() { eye.ahead() } else { DVec3::Z };
            let under = response.interact_pointer_pos().and_then(|position| {
                eye.point_in_plane(pixel(position) + self.grasp, handle.at.into(), normal)
            });
            let (center, reach) = (self.camera.center(), DVec3::splat(2.0 * self.camera.expected_size()));
            let target =
                under.filter(|_| response.dragged()).map(|point| point.clamp(center - reach, center + reach));
            return Touch {
                is_pressed,
                drag: target.map(|point| (handle.part, point.to_array())),
                click: None,
            };
        }
        if response.dragged_by(PointerButton::Primary) && !is_shifted {
            self.camera.orbit(precise(response.drag_delta()));
        } else if response.dragged() {
            self.camera.pan(&eye, precise(response.drag_delta()));
        } else if response.double_clicked() {
            self.reset_camera(experiment);
        } else if let Some(position) = response.hover_pos() {
            self.camera.zoom(
                ui.input(|input| input.zoom_delta() * (input.smooth_scroll_delta.y / 300.0).exp()).into(),
            );
            if self.handle_at(&eye, pixel(position)).is_some() {
                ui.ctx().set_cursor_icon(CursorIcon::Grab);
            }
        }
        let clicked = response.interact_pointer_pos().filter(|_| response.clicked());
        let click =
            clicked.and_then(|position| self.handle_at(&eye, pixel(position))).map(|handle| handle.part);
        Touch { is_pressed: is_pressed || response.clicked(), drag: None, click }
    }
}
