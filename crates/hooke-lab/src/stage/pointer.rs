//! The pointer and the keys on a stage: dragging a part, and moving the camera.

use eframe::egui::{self, CursorIcon, PointerButton, Rect, Sense, Ui};
use glam::{DVec2, DVec3};
use hooke::picture::{Handle, Point};

use super::{Stage, precise};
use crate::keyboard::{Steering, steering};
use crate::session::Experiment;

/// How near to a part, in points, a mouse and a finger can take hold of it.
const GRASP: [f64; 2] = [9.0, 24.0];
/// In points, for an arrow key.
const NUDGE: f32 = 12.0;

#[derive(Default)]
pub struct Gesture {
    pub is_pressed: bool,
    /// A part, and where it is dragged to.
    pub drag: Option<(usize, Point)>,
    /// A member, and its part.
    pub click: Option<(usize, usize)>,
    /// A part to probe.
    pub chosen: Option<usize>,
}

impl Stage {
    /// The part that a mouse or a finger would take at a place on the screen, and its member.
    pub fn handle_at(&self, position: egui::Pos2, is_finger: bool) -> Option<(Handle, usize)> {
        let pane = self.panes.iter().position(|pane| pane.contains(position))?;
        let (eye, pixel) = (
            self.eye(self.panes[pane]),
            precise(position - self.panes[pane].min),
        );
        let grasp = GRASP[usize::from(is_finger)];
        let gap = |(handle, member): (&Handle, usize)| {
            let (at, scale) = eye.project(handle.at.into())?;
            let (distance, radius) = (at.distance(pixel), handle.radius * scale);
            // A point of the cloth wins over the sphere that it lies on.
            (distance < radius + grasp).then_some((distance + radius, (*handle, member)))
        };
        // Members may differ in their number of parts, and it is the first that gets posed.
        let last_part = self
            .pictures
            .iter()
            .find_map(|picture| picture.handles.last())?
            .part;
        let pictures = self.pictures.iter().enumerate();
        pictures
            .filter(|&(member, _)| self.panes.len() == 1 || member == pane)
            .flat_map(|(member, picture)| picture.handles.iter().map(move |own| (own, member)))
            .filter(|(handle, _)| handle.part <= last_part)
            .filter_map(gap)
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, found)| found)
    }

    /// With `wheel_zooms` false, the wheel is left to the page around the lab.
    pub fn respond(
        &mut self,
        ui: &Ui,
        rect: Rect,
        index: usize,
        experiment: &Experiment,
        wheel_zooms: bool,
    ) -> Gesture {
        let response = ui.interact(
            rect,
            ui.scope_id().with(("stage", index)),
            Sense::click_and_drag(),
        );
        let name = || format!("View of {}", experiment.scene().title());
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, name()));
        let keys = steering(ui, &response).filter(|_| !response.is_pointer_button_down_on());
        if let Some(gesture) = keys.and_then(|keys| self.steer(keys, experiment)) {
            return gesture;
        }
        let (pressed_at, is_primary, is_shifted, fingers) = ui.input(|input| {
            (
                input.pointer.press_origin(),
                input.pointer.primary_down(),
                input.modifiers.shift,
                input.multi_touch(),
            )
        });
        let is_finger = ui.input(|input| input.has_touch_screen());
        let is_pressed = response.is_pointer_button_down_on();
        if !(is_pressed && is_primary) || fingers.is_some() {
            self.held = None;
        } else if ui.input(|input| input.pointer.primary_pressed()) && !is_shifted {
            self.held = pressed_at.and_then(|position| self.handle_at(position, is_finger));
            let center = self
                .held
                .and_then(|(handle, member)| self.on_screen(self.pane_of(member)?, handle.at));
            self.grasp = center
                .zip(pressed_at)
                .map_or(DVec2::ZERO, |(center, position)| precise(center - position));
        }
        if let Some((handle, member)) = self.held {
            ui.ctx().set_cursor_icon(CursorIcon::Grabbing);
            let pointer = response
                .interact_pointer_pos()
                .filter(|_| response.dragged());
            let target = (self.pane_of(member).zip(pointer)).and_then(|(pane, pointer)| {
                self.drag_target(
                    precise(pointer - pane.min) + self.grasp,
                    pane,
                    handle,
                    experiment,
                )
            });
            return Gesture {
                is_pressed,
                drag: target.map(|point| (handle.part, point)),
                ..Gesture::default()
            };
        }
        let eye = self.eye(self.panes.first().copied().unwrap_or(rect));
        if let Some(fingers) = fingers.filter(|fingers| rect.contains(fingers.start_pos)) {
            self.camera.pan(&eye, precise(fingers.translation_delta));
            self.camera.zoom(fingers.zoom_delta.into());
        } else if response.dragged_by(PointerButton::Primary) && !is_shifted {
            self.camera.orbit(precise(response.drag_delta()));
        } else if response.dragged() {
            self.camera.pan(&eye, precise(response.drag_delta()));
        } else if response.double_clicked() {
            self.reset_camera(experiment);
        } else if let Some(position) = response.hover_pos() {
            let wheel = if wheel_zooms {
                ui.input(|input| input.smooth_scroll_delta.y)
            } else {
                0.0
            };
            self.camera
                .zoom((ui.input(|input| input.zoom_delta()) * (wheel / 300.0).exp()).into());
            if self.handle_at(position, is_finger).is_some() {
                ui.ctx().set_cursor_icon(CursorIcon::Grab);
            }
        }
        let clicked = response
            .interact_pointer_pos()
            .filter(|_| response.clicked());
        let click = clicked
            .and_then(|position| self.handle_at(position, is_finger))
            .map(|(handle, member)| (member, handle.part));
        Gesture {
            is_pressed: is_pressed || response.clicked(),
            click,
            ..Gesture::default()
        }
    }

    /// The arrows move the probed part, or else the camera.
    fn steer(&mut self, keys: Steering, experiment: &Experiment) -> Option<Gesture> {
        let (pane, all) = (
            self.pane_of(experiment.focus)?,
            &self.pictures[experiment.focus].handles,
        );
        let probed = all
            .iter()
            .position(|own| Some(own.part) == experiment.probe);
        let (handle, way) = (probed.map(|own| all[own]), NUDGE * keys.way);
        let mut gesture = Gesture {
            is_pressed: true,
            ..Gesture::default()
        };
        match handle {
            _ if keys.pages != 0 => {
                let from = probed.map_or(-isize::from(keys.pages > 0), |own| own as isize);
                let next = (from + keys.pages).checked_rem_euclid(all.len() as isize)?;
                gesture.chosen = Some(all[next as usize].part);
            }
            Some(handle) if keys.is_entered => {
                gesture.click = Some((experiment.focus, handle.part))
            }
            Some(handle) if way != egui::Vec2::ZERO && !keys.is_shifted => {
                let pixel = precise(self.on_screen(pane, handle.at)? + way - pane.min);
                gesture.drag = Some((
                    handle.part,
                    self.drag_target(pixel, pane, handle, experiment)?,
                ));
            }
            _ => {
                match keys.is_shifted {
                    true => self.camera.pan(&self.eye(pane), precise(way)),
                    false => self.camera.orbit(precise(way)),
                }
                self.camera.zoom(keys.zoom.into());
                keys.is_home.then(|| self.reset_camera(experiment));
                return None;
            }
        }
        Some(gesture)
    }

    /// A part that is pulled, or that moves in depth, is dragged across the line of sight.
    fn drag_target(
        &self,
        pixel: DVec2,
        pane: Rect,
        handle: Handle,
        experiment: &Experiment,
    ) -> Option<Point> {
        let (eye, bounds) = (self.eye(pane), experiment.bounds());
        let is_free = experiment.leader().is_pulled()
            || bounds.high[1] == bounds.low[1]
            || (experiment.frame.is_some() && bounds.high[2] > bounds.low[2]);
        let under = eye.point_in_plane(
            pixel,
            handle.at.into(),
            if is_free { eye.ahead() } else { DVec3::Z },
        )?;
        let (center, reach) = (
            self.camera.center(),
            DVec3::splat(2.0 * self.camera.expected_size()),
        );
        Some(under.clamp(center - reach, center + reach).to_array())
    }
}
