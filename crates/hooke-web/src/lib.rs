//! The lab as a WebAssembly module. `web/site/main.js` starts it, and `web/site/host.js` is its way
//! to the page.

#![cfg(target_family = "wasm")]

use hooke::{Draft, Link, Run};
use hooke_lab::internal::eframe::egui::{Context, DroppedFileHandle, Event, Key, pos2};
use hooke_lab::internal::eframe::{self, WebOptions, WebRunner};
use hooke_lab::internal::{Address, Host, HostMessage, Lab, MessageSender};
use serde_json::json;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(raw_module = "./host.js")]
extern "C" {
    fn pickScene();
    fn download(name: &str, bytes: &[u8]);
    async fn play(wav: Box<[u8]>) -> JsValue;
    fn site() -> String;
    fn showAddress(fragment: &str, is_new: bool);
    fn showTitle(title: &str);
    async fn copy(text: &str) -> JsValue;
    fn keep(name: &str, text: &str) -> Option<String>;
    fn forget(name: &str);
    fn kept() -> String;
    fn setFullScreen(is_full: bool);
    fn isFullScreen() -> bool;
}

struct Browser;

impl Host for Browser {
    /// The page answers through `Page::open_file`.
    fn pick_scene(&self, _sender: MessageSender) {
        pickScene();
    }

    fn open_dropped(&self, file: DroppedFileHandle, sender: MessageSender) {
        wasm_bindgen_futures::spawn_local(async move {
            let name = file.path().display().to_string();
            sender.send(match file.bytes_async().await {
                Ok(bytes) => HostMessage::File { name, bytes },
                Err(_) => HostMessage::Error(format!(
                    "{name} cannot be read. If it is a folder, drop a scene's file from it, \
                     which ends in .toml."
                )),
            });
        });
    }

    fn offer_file(&self, name: &str, bytes: Vec<u8>, sender: MessageSender) {
        download(name, &bytes);
        sender.send(HostMessage::Downloaded(name.to_owned()));
    }

    fn play(&self, wav: Vec<u8>, sender: MessageSender) {
        wasm_bindgen_futures::spawn_local(async move {
            if let Some(why) = play(wav.into()).await.as_string() {
                sender.send(HostMessage::Error(format!(
                    "The browser would not play the sound: {why}"
                )));
            }
        });
    }

    fn site(&self) -> String {
        site()
    }

    fn show_address(&self, fragment: &str, address: Address) {
        showAddress(fragment, address == Address::New);
    }

    fn show_title(&self, _context: &Context, title: &str) {
        showTitle(title);
    }

    fn copy(&self, text: String, notice: String, sender: MessageSender) {
        wasm_bindgen_futures::spawn_local(async move {
            if copy(&text).await.is_truthy() {
                sender.send(HostMessage::Notice(notice));
            }
        });
    }

    fn keep(&self, name: &str, text: &str) -> Result<(), String> {
        keep(name, text).map_or(Ok(()), Err)
    }

    fn forget(&self, name: &str) {
        forget(name);
    }

    fn kept(&self) -> Vec<(String, String)> {
        serde_json::from_str(&kept()).unwrap_or_default()
    }

    fn set_full_screen(&self, _context: &Context, is_full: bool) {
        setFullScreen(is_full);
    }

    fn is_full_screen(&self, _context: &Context) -> bool {
        isFullScreen()
    }
}

/// The running lab.
#[wasm_bindgen]
pub struct Page {
    runner: WebRunner,
    sender: MessageSender,
}

#[wasm_bindgen]
impl Page {
    /// Starts it on a canvas.
    pub async fn start(canvas: web_sys::HtmlCanvasElement) -> Result<Page, JsValue> {
        let (runner, mut lab) = (
            WebRunner::new(),
            Lab::new(Vec::new(), Box::new(Browser)).map_err(|error| error.to_string())?,
        );
        let keeps = |event: &Event| match event {
            Event::Key { key, .. } => !matches!(key, Key::F5 | Key::F11 | Key::F12),
            _ => true,
        };
        let options = WebOptions {
            should_prevent_default: Box::new(keeps),
            ..WebOptions::default()
        };
        let (sender, receiver) = std::sync::mpsc::channel();
        let create = move |context: &eframe::CreationContext| {
            lab.attach(context);
            sender
                .send(lab.sender(&context.egui_ctx))
                .map_err(|error| error.to_string())?;
            Ok(Box::new(lab) as Box<dyn eframe::App>)
        };
        runner.start(canvas, options, Box::new(create)).await?;
        Ok(Self {
            runner,
            sender: receiver.try_recv().map_err(|error| error.to_string())?,
        })
    }

    /// Opens the scenes of a URL's fragment.
    #[wasm_bindgen(js_name = followLink)]
    pub fn follow_link(&self, fragment: &str) {
        self.sender.send(HostMessage::Link(Link::parse(fragment)));
    }

    /// Opens a scene from the bytes of its file.
    #[wasm_bindgen(js_name = openFile)]
    pub fn open_file(&self, name: String, bytes: Vec<u8>) {
        self.sender.send(HostMessage::File { name, bytes });
    }

    /// Why it has stopped, if it has.
    pub fn crash(&self) -> Option<String> {
        self.runner.panic_summary().map(|summary| summary.message())
    }

    /// Why it can draw no more, if it cannot.
    #[wasm_bindgen(js_name = graphicsFailure)]
    pub fn graphics_failure(&self) -> Option<String> {
        Some(self.runner.app_mut::<Lab>()?.graphics_failure()?.to_owned())
    }

    /// Whether the wheel is the lab's, and not that of the page around it.
    #[wasm_bindgen(js_name = takesWheel)]
    pub fn takes_wheel(&self) -> bool {
        self.runner
            .app_mut::<Lab>()
            .is_some_and(|lab| lab.takes_wheel())
    }

    /// The same of a finger that comes down here.
    #[wasm_bindgen(js_name = takesTouch)]
    pub fn takes_touch(&self, x: f32, y: f32) -> bool {
        self.runner
            .app_mut::<Lab>()
            .is_some_and(|lab| lab.takes_touch(pos2(x, y)))
    }

    /// What it is showing, as JSON.
    pub fn status(&self) -> Option<String> {
        let lab = self.runner.app_mut::<Lab>()?.status();
        let status = json!({
            "title": lab.title, "time": lab.time, "playing": lab.is_playing, "state": lab.state,
            "handle": lab.handle, "notice": lab.notice, "embedded": lab.is_embedded,
            "text": lab.text, "changed": lab.is_changed,
        });
        Some(status.to_string())
    }
}

/// Runs a scene's text to its end without drawing, and gives the state and the seconds of stepping
/// as JSON.
#[wasm_bindgen]
pub fn simulate(scene: &str) -> Result<String, JsError> {
    let mut run = Run::new(&Draft::parse(scene)?.check()?).without_rows();
    let status = run.finish().name();
    Ok(
        json!({ "status": status, "state": run.simulation().state(), "seconds": run.seconds() })
            .to_string(),
    )
}
