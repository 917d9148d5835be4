//! What the lab needs from the desktop or the browser, and how the answers come back.

use std::path::PathBuf;
use std::sync::mpsc::Sender;

use eframe::egui::{Context, DroppedFileHandle};
use hooke::{Draft, Link, SceneError};

pub enum HostMessage {
    Scene(Result<Draft, SceneError>),
    Link(Result<Link, SceneError>),
    /// A file was written.
    Saved(PathBuf),
    Notice(String),
    Error(String),
}

#[derive(Clone)]
pub struct MessageSender {
    pub(crate) sender: Sender<HostMessage>,
    pub(crate) context: Context,
}

impl MessageSender {
    pub fn send(&self, message: HostMessage) {
        // The lab may have closed.
        let _ = self.sender.send(message);
        self.context.request_repaint();
    }
}

pub trait Host {
    /// Lets the user choose a scene file.
    fn pick_scene(&self, sender: MessageSender);

    fn open_dropped(&self, file: DroppedFileHandle, sender: MessageSender);

    /// Lets the user keep a file, under this name or another.
    fn offer_file(&self, name: &str, bytes: Vec<u8>, sender: MessageSender);

    /// The address of the lab's page, which links start with.
    fn site(&self) -> String;

    /// Shows this fragment in the address bar, if there is one.
    fn show_address(&self, _fragment: &str) {}

    fn set_full_screen(&self, context: &Context, is_full: bool);

    fn is_full_screen(&self, context: &Context) -> bool;
}
