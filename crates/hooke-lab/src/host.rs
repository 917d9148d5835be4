//! What the lab needs from the desktop or the browser, and how the answers come back.

use std::path::PathBuf;
use std::sync::mpsc::Sender;

use eframe::egui::{Context, DroppedFileHandle};
use hooke::{Draft, Link, SceneError};

pub enum Letter {
    Scene(Result<Draft, SceneError>),
    Link(Result<Link, SceneError>),
    /// A file was written.
    Saved(PathBuf),
    Notice(String),
    Trouble(String),
}

#[derive(Clone)]
pub struct Post {
    pub(crate) sender: Sender<Letter>,
    pub(crate) context: Context,
}

impl Post {
    pub fn send(&self, letter: Letter) {
        // The lab may have closed.
        let _ = self.sender.send(letter);
        self.context.request_repaint();
    }
}

pub trait Host {
    /// Lets the user choose a scene file.
    fn pick_scene(&self, post: Post);

    fn open_dropped(&self, file: DroppedFileHandle, post: Post);

    /// Lets the user keep a file, under this name or another.
    fn offer_file(&self, name: &str, bytes: Vec<u8>, post: Post);

    /// The address of the lab's page, which links start with.
    fn site(&self) -> String;

    /// Shows this fragment in the address bar, if there is one.
    fn show_address(&self, _fragment: &str) {}

    fn set_full_screen(&self, context: &Context, is_full: bool);

    fn is_full_screen(&self, context: &Context) -> bool;
}
