//! The scenes that were changed and not saved. The host keeps them, so that they outlast the lab.

use std::collections::BTreeMap;

use web_time::SystemTime;

use crate::host::Host;

const MOST_KEPT: usize = 20;
/// It ends the title of a scene whose text has a mistake.
pub const UNFINISHED: &str = " (with a mistake)";
/// It ends the name under which a scene's original is kept.
const ORIGINAL: &str = "-original";

#[derive(Clone)]
pub struct KeptScene {
    /// The time of its first change, in milliseconds since 1970.
    pub name: String,
    pub title: String,
    pub text: String,
    /// The text that Restore goes back to.
    pub original: Option<String>,
}

/// The latest first.
#[derive(Default)]
pub struct Recent(Vec<KeptScene>);

fn now() -> u64 {
    let elapsed = SystemTime::UNIX_EPOCH.elapsed();
    elapsed.map_or(0, |elapsed| elapsed.as_millis() as u64)
}

impl KeptScene {
    fn time(&self) -> u64 {
        self.name.parse().unwrap_or(0)
    }

    pub fn age_in_words(&self) -> String {
        match now().saturating_sub(self.time()) / 60_000 {
            0 => "just now".to_owned(),
            minutes @ ..120 => format!("{minutes} min ago"),
            minutes @ ..2880 => format!("{} hours ago", minutes / 60),
            minutes => format!("{} days ago", minutes / 1440),
        }
    }
}

impl Recent {
    pub fn load(host: &dyn Host) -> Self {
        let all: BTreeMap<String, String> = host.kept().into_iter().collect();
        let read = |(name, content): (&String, &String)| {
            let (title, text) = content.strip_prefix("# ")?.split_once('\n')?;
            Some(KeptScene {
                name: name.clone(),
                title: title.to_owned(),
                text: text.to_owned(),
                original: all.get(&format!("{name}{ORIGINAL}")).cloned(),
            })
        };
        let changed = all.iter().filter(|own| !own.0.ends_with(ORIGINAL));
        let mut scenes: Vec<KeptScene> = changed.filter_map(read).collect();
        scenes.sort_by_key(|kept| std::cmp::Reverse(kept.time()));
        Self(scenes)
    }

    pub fn scenes(&self) -> &[KeptScene] {
        &self.0
    }

    pub fn named(&self, name: &str) -> Option<&KeptScene> {
        self.0.iter().find(|kept| kept.name == name)
    }

    /// The latest, if it is of the last hour and has a mistake, which no address can hold.
    pub fn unfinished(&self) -> Option<&KeptScene> {
        let is_fresh = |kept: &&KeptScene| now().saturating_sub(kept.time()) < 3_600_000;
        self.0
            .first()
            .filter(is_fresh)
            .filter(|kept| kept.title.ends_with(UNFINISHED))
    }

    pub fn with_text(&self, text: &str) -> Option<&KeptScene> {
        self.0.iter().find(|kept| kept.text == text)
    }

    pub fn new_name(&self) -> String {
        let latest = self.0.iter().map(KeptScene::time).max().unwrap_or(0);
        now().max(latest.saturating_add(1)).to_string()
    }

    /// If the host fails, the scene is still kept while the lab is open.
    pub fn keep(&mut self, host: &dyn Host, mut scene: KeptScene) -> Result<(), String> {
        scene.title = scene.title.replace(char::is_control, " ");
        let is_new = self
            .named(&scene.name)
            .is_none_or(|kept| kept.original.is_none());
        self.0.retain(|kept| kept.name != scene.name);
        while let Some(oldest) = self.0.get(MOST_KEPT - 1) {
            self.forget(host, &oldest.name.clone());
        }
        let outcome = host.keep(&scene.name, &format!("# {}\n{}", scene.title, scene.text));
        if let Some(original) = scene.original.as_ref().filter(|_| is_new) {
            // Without it, Restore goes to the scene as it is reopened, and no change is lost.
            _ = host.keep(&format!("{}{ORIGINAL}", scene.name), original);
        }
        self.0.insert(0, scene);
        outcome
    }

    pub fn forget(&mut self, host: &dyn Host, name: &str) {
        self.0.retain(|kept| kept.name != name);
        host.forget(name);
        host.forget(&format!("{name}{ORIGINAL}"));
    }
}
