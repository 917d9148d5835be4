//! What tells one scene from another, for a checkpoint.

use crc32fast::Hasher;
use hooke_ode::engine::Setup;
use hooke_schema::node::{Entry, Node, Value};

use super::Scene;

/// The sections that change no result.
pub const COSMETIC: [&str; 4] = ["title", "description", "view", "format"];

impl Scene {
    /// Its keys as they were written, without comments or layout; what they came to; and the
    /// contents of its files.
    pub(crate) fn setup(&self) -> Setup {
        let extras = self.extras();
        let written = extras.setup.get_or_init(|| {
            let model = extras.model.iter().map(|node| ("model", node));
            let others = extras.sections.iter().map(|own| (&*own.name, &own.node));
            let files: Vec<_> = (self.input_files())
                .map(|path| std::fs::read(path).ok().map(|own| crc32fast::hash(&own)))
                .collect();
            let setup = Setup::default().with("the scene's mesh or data", files);
            model.chain(others).fold(setup, with_section)
        });
        let run = (self.start_time(), self.end_time(), self.events.len());
        let solver = (self.method().name(), self.model.layout().dimension());
        written
            .clone()
            .with("the scene", (self.kind(), solver, run))
    }
}

fn with_section(setup: Setup, (section, node): (&str, &Node)) -> Setup {
    let with = |setup: Setup, name: &str, node: &Node| {
        let mut hasher = Hasher::new();
        hash(node, &mut hasher);
        setup.with(&format!("the scene's {name}"), hasher.finalize())
    };
    match &node.value {
        Value::Absent => setup,
        Value::Table(entries) => present(entries).fold(setup, |setup, entry| {
            with(setup, &format!("{section}.{}", entry.name), &entry.node)
        }),
        _ => with(setup, section, node),
    }
}

fn present(entries: &[Entry]) -> impl Iterator<Item = &Entry> {
    entries.iter().filter(|entry| !entry.node.is_absent())
}

fn hash(node: &Node, hasher: &mut Hasher) {
    match &node.value {
        Value::Absent => {}
        Value::Number(value) => hasher.update(&value.to_le_bytes()),
        Value::Flag(flag) => hasher.update(&[u8::from(*flag)]),
        Value::Text(text) => hasher.update(text.as_bytes()),
        Value::List(items) => items.iter().for_each(|item| hash(item, hasher)),
        Value::Table(entries) => present(entries).for_each(|entry| {
            hasher.update(entry.name.as_bytes());
            hash(&entry.node, hasher);
        }),
        Value::Patched(base, patches) => {
            hash(base, hasher);
            for (index, item) in patches {
                hasher.update(&(*index as u64).to_le_bytes());
                hash(item, hasher);
            }
        }
    }
    hasher.update(b";");
}
