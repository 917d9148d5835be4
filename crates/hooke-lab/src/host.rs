//! What the lab needs from the desktop or the browser, and how the answers come back.

use std::path::PathBuf;
use std::sync::mpsc::Sender;

use eframe::egui::{Context, DroppedFileHandle, OpenUrl, ViewportCommand};
use hooke::{Link, SceneError};

pub enum HostMessage {
    /// A file of this computer, to open.
    Path(PathBuf),
    /// A file that the page was given.
    File {
        name: String,
        bytes: Vec<u8>,
    },
    Link(Result<Link, SceneError>),
    /// A file was written.
    Saved(PathBuf),
    /// A file of this name was handed to the browser.
    Downloaded(String),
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

/// Whether an address stands for another scene, which the browser's Back button then leaves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Address {
    New,
    Changed,
}

pub trait Host {
    /// Lets the user choose a file: a scene, or data.
    fn pick_scene(&self, sender: MessageSender);

    fn open_dropped(&self, file: DroppedFileHandle, sender: MessageSender);

    /// Lets the user keep a file, under this name or another.
    fn offer_file(&self, name: &str, bytes: Vec<u8>, sender: MessageSender);

    /// Plays the bytes of a WAV file, and sends an error if it cannot.
    fn play(&self, wav: Vec<u8>, sender: MessageSender);

    /// The address of the lab's page, which links start with.
    fn site(&self) -> String;

    /// Shows this fragment in the address bar, if there is one.
    fn show_address(&self, _fragment: &str, _address: Address) {}

    /// Of the window, or the browser's tab.
    fn show_title(&self, context: &Context, title: &str) {
        context.send_viewport_cmd(ViewportCommand::Title(title.to_owned()));
    }

    fn open_page(&self, address: String, sender: MessageSender) {
        sender.context.open_url(OpenUrl::new_tab(address));
    }

    /// Puts a text on the clipboard, and sends the notice if it could.
    fn copy(&self, text: String, notice: String, sender: MessageSender) {
        sender.context.copy_text(text);
        sender.send(HostMessage::Notice(notice));
    }

    /// Keeps a text under a name, where it outlasts the lab.
    fn keep(&self, name: &str, text: &str) -> Result<(), String>;

    fn forget(&self, name: &str);

    /// The names and the texts.
    fn kept(&self) -> Vec<(String, String)>;

    /// Whether a long step can be taken while the lab goes on answering.
    fn has_threads(&self) -> bool {
        !cfg!(target_family = "wasm")
    }

    fn set_full_screen(&self, context: &Context, is_full: bool);

    fn is_full_screen(&self, context: &Context) -> bool;
}
