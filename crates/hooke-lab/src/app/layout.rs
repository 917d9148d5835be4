//! Where the panels go: on a wide screen, on a phone, and bare for a projector or another page.

use eframe::egui::{
    self, Align2, CentralPanel, Frame, Panel, Rect, ScrollArea, Ui, UiBuilder, vec2,
};
use hooke::internal;
use hooke::picture::Bounds;

use super::{Lab, OpenScene, Tab};
use crate::panels::gallery::Gallery;
use crate::panels::parameters::Handling;
use crate::panels::toolbar::Toolbar;
use crate::panels::{Action, caption, help, instruments, timeline};
use crate::stage::cells;
use crate::theme::card;
use crate::words;

/// Below these widths the panels go under the view, and the method takes a second row of the bar.
const NARROW: f32 = 700.0;
const FULL_BAR: f32 = 1275.0;
/// An embedded lab that is lower has no room for plots.
const LOWEST_WITH_PLOTS: f32 = 480.0;
const PLOT_HEIGHT: f32 = 225.0;
const LOWEST_PLOT: f32 = 190.0;
const LOWEST_EMBEDDED_PLOT: f32 = 140.0;
/// Of the figures beside the timeline.
const METER_WIDTH: f32 = 250.0;
const NOTICE_ROOM: f32 = 140.0;

fn bar(ui: &Ui) -> Frame {
    Frame::side_top_panel(ui.style()).inner_margin(egui::Margin::symmetric(10, 7))
}

impl Lab {
    pub(super) fn lay_out(&mut self, ui: &mut Ui) -> Vec<Action> {
        let (mut actions, size) = (Vec::new(), ui.available_size());
        let mut view = ui.max_rect();
        if size.x < NARROW || ui.input(|input| input.has_touch_screen()) {
            ui.spacing_mut().interact_size.y = 28.0;
        }
        if self.mode.shows_gallery {
            let gallery = self.gallery.get_or_insert_with(Gallery::new);
            CentralPanel::default().frame(bar(ui)).show(ui, |ui| {
                gallery.show(ui, self.graphics.as_ref(), &mut actions)
            });
        } else {
            if self.mode.is_embedded || self.mode.is_projected {
                self.show_bare_panels(ui, &mut actions);
            } else if size.x < NARROW {
                self.show_narrow_panels(ui, &mut actions);
            } else {
                self.show_wide_panels(ui, &mut actions);
            }
            view = ui.available_rect_before_wrap();
            CentralPanel::no_frame().show(ui, |ui| self.show_stages(ui, &mut actions));
            self.show_studies(ui.ctx(), view, &mut actions);
        }
        if let Some(embedding) = &mut self.mode.embedding {
            embedding.show(ui, &self.session.experiments[self.selected], &mut actions);
        }
        if self.mode.shows_help {
            help::show(ui, &mut actions);
        }
        self.show_notice(ui, view, &mut actions);
        actions
    }

    fn toolbar<'a>(&'a self, actions: &'a mut Vec<Action>) -> Toolbar<'a> {
        Toolbar {
            session: &self.session,
            experiment: self.experiment(),
            overlays: self.overlays,
            recent: &self.recent,
            actions,
        }
    }

    fn show_parameters(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) {
        // A row that is too wide would widen the panel, again at each frame.
        let (_, room) = ui.allocate_space(ui.available_size());
        let ui = &mut ui.new_child(UiBuilder::new().max_rect(room));
        let experiment = &self.session.experiments[self.selected];
        let (scene, has_threads) = (&mut self.scenes[self.selected], self.host.has_threads());
        let fitting = &mut scene.studies.fitting;
        scene.parameters.show(
            ui,
            (experiment, &scene.versions),
            Handling {
                click_pins: self.click_pins,
                sound_progress: self.listening.as_ref().map(|own| own.progress()),
            },
            |ui, actions| fitting.show(ui, experiment, has_threads, actions),
            actions,
        );
    }

    fn show_plots(&self, ui: &mut Ui, has_menus: bool, actions: &mut Vec<Action>) {
        let experiment = self.experiment();
        let rows = instruments::rows(experiment, ui.available_width(), has_menus);
        if rows == 0 || self.scenes[self.selected].versions.is_unread() {
            return;
        }
        let (id, room) = (
            egui::Id::unique(("plots", rows, has_menus)),
            ui.available_size(),
        );
        let height = |share: f32| (rows as f32 * PLOT_HEIGHT).min(share * room.y);
        let count = internal::view(experiment.scene()).plots.len();
        let Bounds { low, high, .. } = experiment.bounds();
        // A tall picture gains nothing from a projector's width.
        let is_beside = self.mode.is_projected
            && room.x > 1.5 * room.y
            && high[0] - low[0] < 2.0 * (high[1] - low[1])
            && room.y > count as f32 * LOWEST_PLOT;
        let (panel, rows) = match (has_menus, is_beside) {
            (true, _) => {
                let panel = Panel::bottom(id).default_size(height(0.45));
                (panel.min_size(height(0.45).min(140.0)), rows)
            }
            (_, true) => (
                Panel::right(id.with("beside")).exact_size(0.4 * room.x),
                count,
            ),
            _ => (Panel::bottom(id).exact_size(height(0.4)), rows),
        };
        panel.frame(bar(ui)).resizable(has_menus).show(ui, |ui| {
            let (_, mut area) = ui.allocate_space(ui.available_size());
            // A frame that a phone has narrowed shows the rows that fit.
            if self.mode.is_embedded {
                let fit = (area.height() / LOWEST_EMBEDDED_PLOT)
                    .floor()
                    .clamp(1.0, rows as f32);
                ui.shrink_clip_rect(area.expand2(vec2(4.0, 0.0)));
                area.set_height(area.height() * rows as f32 / fit);
            }
            let ui = &mut ui.new_child(UiBuilder::new().max_rect(area));
            instruments::show_in_rows(ui, (area, rows), experiment, has_menus, actions);
        });
    }

    fn show_wide_panels(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let has_full_bar = ui.available_width() >= FULL_BAR;
        Panel::top("toolbar").frame(bar(ui)).show(ui, |ui| {
            let mut toolbar = self.toolbar(actions);
            toolbar.show(ui, has_full_bar);
            (!has_full_bar).then(|| ui.horizontal(|ui| toolbar.show_solver(ui)));
        });
        Panel::left("parameters")
            .frame(bar(ui))
            .default_size(390.0_f32.min(0.4 * ui.available_width()))
            .min_size(290.0)
            .show(ui, |ui| self.show_parameters(ui, actions));
        self.show_plots(ui, true, actions);
        self.show_timeline(ui, actions);
    }

    fn show_timeline(&self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let frame = bar(ui).inner_margin(egui::Margin::symmetric(10, 4));
        let show = |ui: &mut Ui| {
            if ui.available_width() > 480.0 {
                instruments::show_add_button(ui, self.experiment(), actions);
            }
            if ui.available_width() > 560.0 {
                ui.allocate_ui(vec2(METER_WIDTH, ui.available_height()), |ui| {
                    ui.set_width(METER_WIDTH);
                    self.meter.show(ui, &self.session, self.experiment());
                });
            }
            ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                timeline::show(ui, &self.session, self.experiment(), actions)
            });
        };
        Panel::bottom("timeline").frame(frame).show(ui, |ui| {
            ui.horizontal(|ui| {
                ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), show)
            })
        });
    }

    fn show_narrow_panels(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) {
        Panel::top("toolbar")
            .frame(bar(ui))
            .show(ui, |ui| self.toolbar(actions).show(ui, false));
        Panel::bottom("drawer")
            .frame(bar(ui))
            .resizable(false)
            .exact_size(0.48 * ui.available_height())
            .show(ui, |ui| {
                ui.horizontal(|ui| {
                    for (tab, name) in [
                        (Tab::Scene, "Scene"),
                        (Tab::Method, "Method"),
                        (Tab::Plots, "Plots"),
                    ] {
                        ui.selectable_value(&mut self.mode.tab, tab, name);
                    }
                });
                match self.mode.tab {
                    Tab::Scene => self.show_parameters(ui, actions),
                    Tab::Method => self.toolbar(actions).show_solver_in_rows(ui),
                    Tab::Plots => self.show_list_of_plots(ui, actions),
                }
            });
        self.show_timeline(ui, actions);
    }

    fn show_list_of_plots(&self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let list = ScrollArea::vertical().id_salt("plots").auto_shrink(false);
        list.show(ui, |ui| {
            let rows = instruments::rows(self.experiment(), ui.available_width(), true);
            let size = vec2(ui.available_width(), rows as f32 * PLOT_HEIGHT);
            let rect = Rect::from_min_size(ui.cursor().min, size);
            instruments::show(ui, rect, self.experiment(), true, actions);
            instruments::show_add_button(ui, self.experiment(), actions);
        });
    }

    fn show_bare_panels(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let panel = Panel::bottom("bare").frame(bar(ui)).show(ui, |ui| {
            let experiment = &self.session.experiments[self.selected];
            self.scenes[self.selected]
                .parameters
                .show_chosen(ui, experiment, actions);
            self.toolbar(actions).show_bare(ui, self.mode.is_projected)
        });
        self.bar = Some(panel.response.rect);
        if self.mode.is_projected || ui.available_height() > LOWEST_WITH_PLOTS {
            self.show_plots(ui, false, actions);
        }
    }

    fn show_stages(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let (count, seconds) = (
            self.scenes.len(),
            f64::from(ui.input(|input| input.stable_dt)),
        );
        for (index, rect) in cells(ui, ui.max_rect(), count).into_iter().enumerate() {
            let OpenScene {
                stage,
                parameters,
                versions,
                ..
            } = &mut self.scenes[index];
            let (experiment, is_selected) =
                (&self.session.experiments[index], index == self.selected);
            if versions.is_unread() {
                let sign = "This file has a mistake. It will run once its text is corrected.";
                ui.painter().rect_filled(rect, 0.0, ui.visuals().panel_fill);
                if ui
                    .put(rect, egui::Label::new(sign).sense(egui::Sense::click()))
                    .clicked()
                {
                    self.selected = index;
                }
                continue;
            }
            stage.leave_room_for_forces(self.overlays.free_body);
            stage.update(experiment, seconds);
            let panes = stage.paint(ui, rect, index, experiment, self.graphics.as_ref());
            stage.paint_marks(ui, experiment, self.overlays);
            let touch = stage.respond(ui, rect, index, experiment, !self.mode.is_embedded);
            if is_selected {
                stage.show_tools(ui, experiment, self.overlays);
            }
            if self.overlays.free_body {
                stage.show_free_bodies(ui, experiment);
            }
            let caption = caption::show(ui, rect, experiment, (count > 1).then_some(is_selected));
            stage.captions = caption::show_race(ui, rect, &panes, experiment, true);
            stage.captions.push(caption);
            if parameters.is_pending() {
                caption::show_sign(ui, rect, "What you are typing is not in effect yet.");
            }
            if is_selected {
                caption::show_probe(ui, rect, experiment, actions);
            } else if touch.is_pressed {
                self.selected = index;
            }
            let probe = &mut self.session.experiments[index].probe;
            *probe = touch.chosen.or(*probe);
            self.session.drag(index, touch.drag);
            touch
                .click
                .into_iter()
                .for_each(|part| self.session.click(index, part, self.click_pins));
            if touch.is_pressed {
                ui.ctx().request_repaint();
            }
        }
    }

    /// Below the view if there is room, so that it hides no body. Or else at the foot of the view,
    /// whose warnings are at its head.
    fn show_notice(&mut self, ui: &Ui, view: Rect, actions: &mut Vec<Action>) {
        let (context, now) = (ui.ctx(), ui.input(|input| input.time));
        let Some(notice) = self.notice.as_ref() else {
            return;
        };
        let color = if notice.until.is_some() || notice.offer.is_some() {
            ui.visuals().selection.stroke.color
        } else {
            ui.visuals().error_fg_color
        };
        let foot = match context.content_rect().bottom() {
            bottom if bottom - view.bottom() > NOTICE_ROOM => bottom - 44.0,
            _ => view.bottom() - 72.0,
        };
        let area = egui::Area::new(egui::Id::unique("notice"))
            .pivot(Align2::CENTER_BOTTOM)
            .fixed_pos(egui::pos2(view.center().x, foot))
            .order(egui::Order::Foreground);
        let show = |ui: &mut Ui| {
            ui.set_width(460.0_f32.min(context.content_rect().width() - 40.0));
            ui.label(words::sentence(&format!("{:.600}", notice.text)));
            let show_buttons = |ui: &mut Ui| {
                let taken = notice
                    .offer
                    .iter()
                    .find(|offer| ui.button(offer.0).clicked());
                actions.extend(taken.map(|offer| offer.1.clone()));
                ui.button("Dismiss").clicked() || taken.is_some()
            };
            notice.until.is_none() && ui.horizontal(show_buttons).inner
        };
        let is_dismissed = area
            .show(context, |ui| {
                card(ui)
                    .fill(ui.visuals().panel_fill)
                    .stroke((1.0, color))
                    .show(ui, show)
                    .inner
            })
            .inner;
        match notice.until {
            Some(until) if now < until => context.request_repaint_after_secs((until - now) as f32),
            None if !is_dismissed => {}
            _ => self.notice = None,
        }
    }
}
