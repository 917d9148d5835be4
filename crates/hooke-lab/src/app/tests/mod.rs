//! The lab, used through its controls.

mod building;
mod controls;
mod gallery;
mod layout;
mod measuring;
mod physics;
mod sharing;
mod studies;
mod timeline;
mod waves;
mod work;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use eframe::egui::{
    DroppedFileHandle, Event, Key, Modifiers, OutputCommand, PointerButton, Pos2, Role,
    TouchDeviceId, TouchId, TouchPhase, pos2, vec2,
};
use egui_kittest::Harness;
use egui_kittest::kittest::{NodeT, Queryable};
use hooke::internal::{self, Instrument};
use hooke::{BuiltIn, Link, Method};

use super::*;
use crate::host::Address;
use crate::panels::instruments;
use crate::session::AnalysisResult;

/// A host without threads, as a page is. It keeps the last file that it was offered.
#[derive(Clone, Default)]
struct Recorder {
    offered: Rc<RefCell<(String, String)>>,
    played: Rc<RefCell<Vec<u8>>>,
    is_full_screen: Rc<Cell<bool>>,
    title: Rc<RefCell<String>>,
    addresses: Rc<RefCell<Vec<String>>>,
    storage: Rc<RefCell<BTreeMap<String, String>>>,
}

impl Host for Recorder {
    fn pick_scene(&self, sender: MessageSender) {
        let bytes = BuiltIn::named("lorenz").unwrap().text().into();
        sender.send(HostMessage::File {
            name: "lorenz.toml".to_owned(),
            bytes,
        });
    }

    fn open_dropped(&self, file: DroppedFileHandle, sender: MessageSender) {
        sender.send(HostMessage::Path(file.path().to_owned()));
    }

    fn offer_file(&self, name: &str, bytes: Vec<u8>, _sender: MessageSender) {
        self.offered
            .replace((name.to_owned(), String::from_utf8(bytes).unwrap()));
    }

    fn play(&self, wav: Vec<u8>, _sender: MessageSender) {
        self.played.replace(wav);
    }

    fn site(&self) -> String {
        "https://example.org/".to_owned()
    }

    fn show_address(&self, fragment: &str, address: Address) {
        let mut history = self.addresses.borrow_mut();
        history.pop_if(|_| address == Address::Changed);
        history.push(fragment.to_owned());
    }

    fn show_title(&self, _context: &Context, title: &str) {
        self.title.replace(title.to_owned());
    }

    fn keep(&self, name: &str, text: &str) -> Result<(), String> {
        self.storage
            .borrow_mut()
            .insert(name.to_owned(), text.to_owned());
        Ok(())
    }

    fn forget(&self, name: &str) {
        self.storage.borrow_mut().remove(name);
    }

    fn kept(&self) -> Vec<(String, String)> {
        self.storage.borrow().clone().into_iter().collect()
    }

    fn has_threads(&self) -> bool {
        false
    }

    fn set_full_screen(&self, _context: &Context, is_full: bool) {
        self.is_full_screen.set(is_full);
    }

    fn is_full_screen(&self, _context: &Context) -> bool {
        self.is_full_screen.get()
    }
}

struct User {
    harness: Harness<'static, Lab>,
    host: Recorder,
}

impl User {
    fn opens(name: &str) -> Self {
        Self::at([1280.0, 900.0], Draft::open(name).unwrap())
    }

    fn at(size: [f32; 2], draft: Draft) -> Self {
        Self::on(Recorder::default(), size, draft)
    }

    fn writes(text: &str) -> Self {
        Self::at([1280.0, 900.0], Draft::parse(text).unwrap())
    }

    fn on(host: Recorder, size: [f32; 2], draft: Draft) -> Self {
        let lab = Lab::new(vec![draft], Box::new(host.clone())).unwrap();
        let builder = Harness::builder().with_size(size).with_step_dt(0.01);
        let mut harness = builder.build_ui_state(|ui, lab: &mut Lab| lab.show(ui), lab);
        theme::install(&harness.ctx);
        harness.run_steps(3);
        Self { harness, host }
    }

    fn lab(&self) -> &Lab {
        self.harness.state()
    }

    fn experiment(&self) -> &Experiment {
        self.lab().experiment()
    }

    #[track_caller]
    fn click(&mut self, label: &str) {
        self.harness.get_all_by_label(label).last().unwrap().click();
        self.harness.run_steps(3);
    }

    /// What a click on a button puts on the clipboard.
    #[track_caller]
    fn copied(&mut self, label: &str) -> String {
        self.harness.get_by_label(label).click();
        self.harness.step();
        match &self.harness.output().platform_output.commands[..] {
            [OutputCommand::CopyText(text)] => text.clone(),
            _ => panic!("{:?}", self.lab().status().notice),
        }
    }

    fn click_at(&mut self, pos: Pos2) {
        self.harness.event(Event::PointerMoved(pos));
        for pressed in [true, false] {
            self.harness.event(Event::PointerButton {
                pos,
                button: PointerButton::Primary,
                pressed,
                modifiers: Modifiers::NONE,
            });
        }
        self.harness.run_steps(3);
    }

    fn press(&mut self, modifiers: Modifiers, key: Key) {
        let event = |pressed| Event::Key {
            key,
            physical_key: None,
            pressed,
            repeat: false,
            modifiers,
        };
        self.harness
            .input_mut()
            .events
            .extend([true, false].map(event));
        self.harness.run_steps(2);
    }

    /// In place of a field's text.
    #[track_caller]
    fn fill(&mut self, role: Role, label: Option<&str>, text: &str) {
        let find = |harness: &Harness<Lab>, act: &dyn Fn(egui_kittest::Node)| {
            act(label.map_or_else(
                || harness.get_by_role(role),
                |label| harness.get_by_role_and_label(role, label),
            ));
        };
        find(&self.harness, &|field| field.focus());
        self.harness.run_steps(2);
        self.press(Modifiers::COMMAND, Key::A);
        self.harness.event(Event::Text(text.to_owned()));
        self.harness.run_steps(2);
    }

    /// In seconds of the lab's clock.
    fn wait(&mut self, seconds: f64) {
        (0..(seconds * 10.0) as u32).for_each(|_| {
            _ = self
                .harness
                .state_mut()
                .session
                .play(0.1, Duration::from_secs(60))
        });
        self.harness.run_steps(2);
    }

    fn sees(&self, words: &str) -> bool {
        self.harness
            .query_all_by_label_contains(words)
            .next()
            .is_some()
    }

    /// Types a number beside its slider.
    #[track_caller]
    fn set(&mut self, label: &str, value: &str) {
        self.fill(Role::SpinButton, Some(label), value);
        self.press(Modifiers::NONE, Key::Enter);
        self.harness.run_steps(2);
    }

    /// From the first list that shows `shown`.
    #[track_caller]
    fn choose(&mut self, shown: &str, wanted: &str) {
        self.harness.get_all_by_value(shown).next().unwrap().click();
        self.harness.run_steps(3);
        self.click(wanted);
    }

    /// With a mouse, or a finger. There is a frame at each place.
    fn drag(&mut self, places: &[Pos2], is_finger: bool) {
        let (last, mut phase) = (places[places.len() - 1], TouchPhase::Start);
        let button = |pos, pressed| Event::PointerButton {
            pos,
            button: PointerButton::Primary,
            pressed,
            modifiers: Modifiers::NONE,
        };
        let touch = |pos, phase| {
            let (device_id, id) = (TouchDeviceId(0), TouchId(0));
            is_finger.then_some(Event::Touch {
                device_id,
                id,
                phase,
                pos,
                force: None,
            })
        };
        for &pos in places {
            let events = &mut self.harness.input_mut().events;
            events.push(Event::PointerMoved(pos));
            events.extend((phase == TouchPhase::Start).then(|| button(pos, true)));
            events.extend(touch(pos, std::mem::replace(&mut phase, TouchPhase::Move)));
            self.harness.step();
        }
        let release = [Some(button(last, false)), touch(last, TouchPhase::End)];
        self.harness
            .input_mut()
            .events
            .extend(release.into_iter().flatten());
        self.harness.run_steps(3);
    }

    fn receive(&mut self, message: HostMessage) {
        self.lab().sender(&self.harness.ctx).send(message);
        self.harness.run_steps(3);
    }

    fn text(&self) -> String {
        self.lab().status().text
    }

    fn state(&self) -> Vec<f64> {
        self.experiment().leader().state().to_vec()
    }

    fn handle(&self, member: usize) -> Pos2 {
        self.lab().scenes[0].stage.last_handle(member).unwrap()
    }

    fn chart(&self, index: usize) -> instruments::Chart {
        instruments::chart(
            self.experiment(),
            &internal::view(self.experiment().scene()).plots[index],
        )
    }

    /// Lets the analyses that run ahead come to their ends.
    fn analyse(&mut self) {
        while self.harness.state_mut().session.experiments[0].run_analyses(Duration::from_secs(1)) {
        }
        self.harness.run_steps(2);
    }

    fn instruments(&self) -> Vec<Instrument> {
        internal::view(self.experiment().scene())
            .plots
            .iter()
            .map(|plot| plot.instrument)
            .collect()
    }
}
