//! The lab as a WebAssembly module. `web/site/main.js` starts it, and `web/site/host.js` is its way
//! to the page.

#![cfg(target_family = "wasm")]

use hooke::{Draft, Link, Run};
use hooke_lab::internal::eframe::egui::{Context, DroppedFileHandle, Event, Key};
use hooke_lab::internal::eframe::{self, WebOptions, WebRunner};
use hooke_lab::internal::{Host, HostMessage, Lab, MessageSender};
use serde_json::json;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(raw_module = "./host.js")]
extern "C" {
    fn pickScene();
    fn download(name: &str, bytes: &[u8]);
    fn site() -> String;
    fn showAddress(fragment: &str);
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
                Ok(bytes) => HostMessage::Scene(Draft::received(&name, &bytes)),
                Err(why) => HostMessage::Error(format!("cannot read {name}: {why}")),
            });
        });
    }

    fn offer_file(&self, name: &str, bytes: Vec<u8>, sender: MessageSender) {
        download(name, &bytes);
        sender.send(HostMessage::Notice(format!(
            "Saved {name} to your downloads."
        )));
    }

    fn site(&self) -> String {
        site()
    }

    fn show_address(&self, fragment: &str) {
        showAddress(fragment);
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
    /// Starts it on a canvas. An embedded lab leaves the wheel to the page around it.
    pub async fn start(
        canvas: web_sys::HtmlCanvasElement,
        is_embedded: bool,
    ) -> Result<Page, JsValue> {
        let (runner, mut lab) = (
            WebRunner::new(),
            Lab::new(Vec::new(), Box::new(Browser)).map_err(|error| error.to_string())?,
        );
        let keeps = move |event: &Event| match event {
            Event::MouseWheel { .. } => !is_embedded,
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
    pub fn open_file(&self, name: &str, bytes: &[u8]) {
        self.sender
            .send(HostMessage::Scene(Draft::received(name, bytes)));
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

    /// Puts its scenes in the address, so that they outlast a reload.
    #[wasm_bindgen(js_name = keepInAddress)]
    pub fn keep_in_address(&self) {
        let lab = self.runner.app_mut::<Lab>();
        if let Some(Ok(fragment)) = lab.map(|lab| lab.fragment(lab.status().is_embedded)) {
            showAddress(&fragment);
        }
    }

    /// What it is showing, as JSON.
    pub fn status(&self) -> Option<String> {
        let lab = self.runner.app_mut::<Lab>()?.status();
        let status = json!({
            "title": lab.title, "time": lab.time, "playing": lab.is_playing, "state": lab.state,
            "handle": lab.handle, "notice": lab.notice, "embedded": lab.is_embedded,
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
