//! The lab in a window of its own.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use eframe::egui::{Context, DroppedFileHandle, Ui, ViewportBuilder, ViewportCommand};
use hooke::{Draft, SceneError};
use rfd::AsyncFileDialog;

use crate::app::Lab;
use crate::document::write_whole;
use crate::host::{Host, HostMessage, MessageSender};
use crate::speaker;

const SITE: &str = "http://localhost:8000/";
/// A dialog that ends sooner without a file never appeared.
const QUICKEST_CANCEL: Duration = Duration::from_millis(400);
const NO_DIALOG: &str = "There is no file dialog here; xdg-desktop-portal or zenity provides one.";

/// Why the lab did not open, or had to close.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A scene is wrong.
    #[error(transparent)]
    Scene(#[from] SceneError),
    /// There is no display to open a window on.
    #[error("there is no display to open a window on ({0})")]
    NoDisplay(String),
    /// There is nothing to draw with.
    #[error(
        "there is no graphics adapter. A software one will do: on Debian or Ubuntu, install \
         mesa-vulkan-drivers and libvulkan1 ({0})"
    )]
    NoGraphics(String),
    /// The graphics adapter failed while the lab was open.
    #[error("the graphics adapter failed: {0}. The lab's File menu has the recent changes")]
    GraphicsFailed(String),
}

/// Closes once the lab can draw no more.
struct Window<'a>(&'a mut Lab);

impl eframe::App for Window<'_> {
    fn ui(&mut self, ui: &mut Ui, _frame: &mut eframe::Frame) {
        self.0.show(ui);
        if self.0.graphics_failure().is_some() {
            ui.ctx().send_viewport_cmd(ViewportCommand::Close);
        }
    }
}

/// Opens the lab with these scenes side by side, and returns when its window is closed.
///
/// # Errors
///
/// If a scene is wrong, or the machine cannot show a window.
pub fn open(drafts: Vec<Draft>) -> Result<(), Error> {
    let mut lab = Lab::new(drafts, Box::new(Desktop))?;
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let needs_a_server = cfg!(all(unix, not(target_vendor = "apple")));
    if needs_a_server
        && !["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"]
            .into_iter()
            .any(is_set)
    {
        return Err(Error::NoDisplay(
            "neither DISPLAY nor WAYLAND_DISPLAY is set".to_owned(),
        ));
    }
    let viewport = ViewportBuilder::default()
        .with_inner_size([1280.0, 800.0])
        .with_min_inner_size([360.0, 480.0]);
    let options = eframe::NativeOptions {
        viewport,
        ..Default::default()
    };
    let shown = &mut lab;
    let start = move |context: &eframe::CreationContext| {
        let lab = shown;
        lab.attach(context);
        Ok(Box::new(Window(lab)) as Box<dyn eframe::App>)
    };
    let outcome = eframe::run_native("Hooke", options, Box::new(start));
    if let Some(cause) = lab.graphics_failure() {
        return Err(Error::GraphicsFailed(
            cause.trim_end_matches('.').to_owned(),
        ));
    }
    outcome.map_err(|error| match error {
        eframe::Error::Wgpu(cause) => Error::NoGraphics(cause.to_string()),
        // winit's messages begin with the place in its source.
        other => Error::NoDisplay(
            other
                .to_string()
                .rsplit(": ")
                .next()
                .unwrap_or_default()
                .to_owned(),
        ),
    })
}

/// The host of a lab in a window.
pub struct Desktop;

/// Waits for a dialog on another thread, so that the lab runs on. `answer` gets none if there was
/// no dialog.
fn after(
    dialog: impl Future<Output = Option<rfd::FileHandle>> + Send + 'static,
    answer: impl FnOnce(Option<&Path>) + Send + 'static,
) {
    std::thread::spawn(move || {
        let (started, file) = (Instant::now(), pollster::block_on(dialog));
        if file.is_some() || started.elapsed() < QUICKEST_CANCEL {
            answer(file.as_ref().map(rfd::FileHandle::path));
        }
    });
}

/// In the working folder, under a name that no file has.
fn free_path(name: &str) -> PathBuf {
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let numbered = (2..10_000).map(|number| format!("{stem}-{number}.{extension}"));
    let free = [name.to_owned()]
        .into_iter()
        .chain(numbered)
        .find(|name| std::fs::symlink_metadata(name).is_err());
    std::env::current_dir()
        .unwrap_or_default()
        .join(free.unwrap_or_default())
}

/// Where the scenes are kept that were changed and not saved.
fn folder_of_changes() -> Option<PathBuf> {
    Some(dirs::data_local_dir()?.join("hooke").join("changes"))
}

impl Host for Desktop {
    fn pick_scene(&self, sender: MessageSender) {
        after(
            AsyncFileDialog::new()
                .add_filter("Scenes and data", &["toml", "csv", "tsv", "txt", "dat"])
                .pick_file(),
            move |path| {
                sender.send(match path {
                    Some(path) => HostMessage::Path(path.to_owned()),
                    None => HostMessage::Error(format!(
                        "{NO_DIALOG} Drop a file on the window, or run `hooke view FILE`."
                    )),
                });
            },
        );
    }

    fn open_dropped(&self, file: DroppedFileHandle, sender: MessageSender) {
        sender.send(HostMessage::Path(file.path().to_owned()));
    }

    fn offer_file(&self, name: &str, bytes: Vec<u8>, sender: MessageSender) {
        let name = name.to_owned();
        after(
            AsyncFileDialog::new().set_file_name(&name).save_file(),
            move |path| {
                let path = path.map_or_else(|| free_path(&name), Path::to_owned);
                sender.send(
                    write_whole(&path, &bytes)
                        .map_or_else(HostMessage::Error, |()| HostMessage::Saved(path)),
                );
            },
        );
    }

    fn play(&self, wav: Vec<u8>, sender: MessageSender) {
        std::thread::spawn(move || {
            if let Err(why) = speaker::play(&wav) {
                let cure = "The command hooke sound writes it to a file";
                sender.send(HostMessage::Error(format!(
                    "The sound cannot be played: {why}. {cure}."
                )));
            }
        });
    }

    fn site(&self) -> String {
        std::env::var("HOOKE_SITE").unwrap_or_else(|_| SITE.to_owned())
    }

    fn open_page(&self, address: String, sender: MessageSender) {
        let cure = "The manual is also the folder docs of Hooke's source.";
        sender.send(match open::that_detached(&address) {
            Ok(()) => HostMessage::Notice(format!("Opened {address} in your browser. {cure}")),
            Err(why) => {
                HostMessage::Error(format!("No browser would open {address}: {why}. {cure}"))
            }
        });
    }

    fn keep(&self, name: &str, text: &str) -> Result<(), String> {
        let folder = folder_of_changes().ok_or("there is no home folder")?;
        std::fs::create_dir_all(&folder)
            .map_err(|error| format!("cannot make {}: {error}", folder.display()))?;
        write_whole(&folder.join(format!("{name}.toml")), text.as_bytes())
    }

    fn forget(&self, name: &str) {
        // Another window may have done so already.
        let _ = folder_of_changes()
            .map(|folder| std::fs::remove_file(folder.join(format!("{name}.toml"))));
    }

    fn kept(&self) -> Vec<(String, String)> {
        let entries = folder_of_changes().and_then(|folder| folder.read_dir().ok());
        let read = |entry: std::fs::DirEntry| {
            let name = entry
                .file_name()
                .to_str()?
                .strip_suffix(".toml")?
                .to_owned();
            Some((name, std::fs::read_to_string(entry.path()).ok()?))
        };
        entries
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(read)
            .collect()
    }

    fn set_full_screen(&self, context: &Context, is_full: bool) {
        context.send_viewport_cmd(ViewportCommand::Fullscreen(is_full));
    }

    fn is_full_screen(&self, context: &Context) -> bool {
        context.input(|input| input.viewport().fullscreen == Some(true))
    }
}
