//! Scenes: reading, overriding and checking them.

pub mod axis;
mod built_in;
mod draft;
pub mod error;
pub mod event;
mod link;
pub mod measure;
mod method;
mod open;
#[allow(missing_docs)]
pub mod overlay;
#[allow(missing_docs)]
pub mod plots;
mod setup;
pub mod size;
#[allow(missing_docs)]
pub mod solver;
pub mod timing;
pub mod vary;
#[allow(missing_docs)]
pub mod view;
mod write;

use std::cell::RefCell;
use std::path::Path;
use std::sync::{Arc, LazyLock, OnceLock};

use axis::Axis;
pub use built_in::BuiltIn;
pub use draft::Draft;
pub use error::SceneError;
use event::Event;
use hooke_expr::ExpressionError;
use hooke_models::extensions::{DataFile, MeshFile};
use hooke_models::lanes::Member;
use hooke_models::{Energy, KINDS, Kind, Model};
use hooke_ode::Method;
use hooke_ode::engine::{Settings, Setup, Span};
use hooke_schema::key::{Allowed, Control, Form, Key};
use hooke_schema::node::{Entry, Node};
use hooke_schema::{Checked, Remarks, Section};
pub use link::Link;
use measure::Measures;
use timing::Timing;
use view::View;

use crate::quantity::{Columns, Quantity, Resolver};

const NEWEST_FORMAT: f64 = 1.0;

static FORMAT: Key = Key::number(
    "format",
    Allowed::Whole(1, 1_000_000),
    "",
    "The version of the scene format.",
)
.or(1.0);
static TITLE: Key = Key::new(
    "title",
    Form::Other("text"),
    "A name for the lab and for figures.",
)
.or_else("none");
static DESCRIPTION: Key = Key::new(
    "description",
    Form::Other("text"),
    "What to notice and try.",
)
.or_else("none");
static MODEL: Key = Key::new(
    "model",
    Form::Other("a table"),
    "What is simulated. `model.kind` says which keys it has.",
);
pub static KEYS: &[&Key] = &[
    &FORMAT,
    &TITLE,
    &DESCRIPTION,
    &MODEL,
    &solver::SOLVER,
    &timing::RUN,
    &view::VIEW,
    &event::EVENT,
    &measure::MEASURE,
    &vary::VARY,
];

/// A checked scene: a model, a method, a stretch of time and its events. It is cheap to clone.
#[derive(Clone)]
pub struct Scene {
    pub(crate) kind: &'static Kind,
    pub(crate) model: Arc<dyn Model>,
    pub(crate) settings: Settings,
    pub(crate) timing: Timing,
    pub(crate) events: Arc<[Event]>,
    pub(crate) measuring: Arc<Measures>,
    /// What a figure or a search needs of it, beside its columns.
    pub(crate) watched: Arc<[Quantity]>,
    /// Whether its fixed step was chosen for the model.
    pub(crate) is_step_chosen: bool,
    /// Whether anything outside the model was made from its numbers.
    is_fitted_to_model: bool,
    /// An ensemble's members do without.
    extras: Option<Arc<Extras>>,
}

/// What a run does not need.
#[derive(Default)]
struct Extras {
    title: String,
    description: String,
    view: View,
    axes: Vec<Axis>,
    remarks: Remarks,
    /// The model's table, whose numbers a quantity can name.
    model: Option<Node>,
    /// The other sections that bear on results.
    sections: Vec<Entry>,
    setup: OnceLock<Setup>,
}

impl Scene {
    /// Reads and checks a scene file or a built-in scene. To change keys first, use a [`Draft`].
    ///
    /// # Errors
    ///
    /// As [`Draft::open`] and [`Draft::check`].
    pub fn open(file_or_name: impl AsRef<Path>) -> Result<Self, SceneError> {
        Draft::open(file_or_name)?.check()
    }

    /// Reads and checks a scene from TOML text.
    ///
    /// # Errors
    ///
    /// As [`Draft::parse`] and [`Draft::check`].
    pub fn parse(text: &str) -> Result<Self, SceneError> {
        Draft::parse(text)?.check()
    }

    /// `lender` is a scene whose model stands in for its own.
    fn read(
        root: &Section,
        remarks: Option<&RefCell<Remarks>>,
        lender: Option<&Self>,
        watched: &[String],
    ) -> Checked<Self> {
        // First, since a later format may have keys that this one does not.
        if root.number(&FORMAT)? > NEWEST_FORMAT {
            return root.fault(
                &FORMAT,
                format!("is newer than this Hooke, which reads format {NEWEST_FORMAT}; upgrade it"),
            );
        }
        root.allow(KEYS, None)?;
        let (section, kind) = read_kind(root)?;
        // An ensemble's members are read without remarks, and it has checked their size.
        let is_new = remarks.is_some() && lender.is_none();
        let is_size_unchecked = is_new && size::check(root, &section, kind)?.is_none();
        let model =
            lender.map_or_else(|| (kind.read)(&section), |scene| Ok(scene.model.clone()))?;
        let resolver = Resolver::new(&*model, Some((&section, kind)));
        let mut timing = Timing::read(root, &resolver)?;
        let (settings, has_default_step) = solver::read(root, &*model, &timing)?;
        let events = event::read(root, &resolver)?;
        let measuring = Measures::read(root, &resolver, &timing, &events)?;
        timing.record = timing::read_record(root, &resolver, &measuring.labels)?;
        let quantity = |text: &String| {
            let wrong = |error: ExpressionError| format!("lacks `{text:.60}`: {}", error.message);
            (resolver.quantity_among(text, &measuring.labels))
                .or_else(|error| root.fault(&MODEL, wrong(error)))
        };
        let mut scene = Self {
            watched: watched.iter().map(quantity).collect::<Checked<_>>()?,
            settings,
            events: events.into(),
            measuring: Arc::new(measuring),
            is_step_chosen: has_default_step,
            is_fitted_to_model: has_default_step || resolver.has_used_parameters(),
            kind,
            model: model.clone(),
            timing,
            extras: None,
        };
        if is_size_unchecked {
            scene.check_general_need(root)?;
        }
        if let Some(remarks) = remarks {
            scene.extras = Some(Arc::new(Extras {
                axes: vary::read(root)?,
                title: root.text(&TITLE)?.unwrap_or(kind.name).to_owned(),
                description: root
                    .text(&DESCRIPTION)?
                    .unwrap_or_default()
                    .trim()
                    .to_owned(),
                view: View::read(root, &resolver, &scene.timing)?,
                model: Some(root.node(MODEL.name).clone()),
                sections: (root.entries().iter())
                    .filter(|own| own.name != MODEL.name && !setup::COSMETIC.contains(&&*own.name))
                    .cloned()
                    .collect(),
                setup: OnceLock::new(),
                remarks: remarks.take(),
            }));
        }
        Ok(scene)
    }

    /// This scene with the model of `root`, which must not differ from it otherwise. It is the
    /// quick way to an ensemble's member, and is `None` where the rest of the scene would have to
    /// change too.
    fn with_model_of(&self, root: &Section) -> Checked<Option<Self>> {
        if self.is_fitted_to_model {
            return Ok(None);
        }
        let (section, kind) = read_kind(root)?;
        let model = (kind.read)(&section)?;
        let form = |model: &dyn Model| (model.layout().dimension(), model.facts().default_method);
        Ok((form(&*model) == form(&*self.model)).then(|| Self {
            model,
            ..self.clone()
        }))
    }

    /// The component of the starting state that a key sets, if nothing else in the scene depends on
    /// it.
    pub(crate) fn start_component(&self, key: &str) -> Option<usize> {
        self.model
            .start_component(key.strip_prefix("model.")?)
            .filter(|_| !self.is_fitted_to_model)
    }

    fn extras(&self) -> &Extras {
        static NONE: LazyLock<Extras> = LazyLock::new(Extras::default);
        self.extras.as_deref().unwrap_or_else(|| &NONE)
    }

    pub(crate) fn energy(&self, t: f64, state: &[f64]) -> Option<Energy> {
        (self.model.facts().has_energy()).then(|| self.model.energy(t, state))
    }

    pub(crate) fn with_resolver<T>(&self, work: impl FnOnce(&Resolver) -> T) -> T {
        let table = (self.extras().model.as_ref()).map(|node| Section::root(node, None));
        work(&Resolver::new(
            &*self.model,
            table.as_ref().map(|table| (table, self.kind)),
        ))
    }

    pub(crate) fn read_quantity(&self, text: &str) -> Result<Quantity, ExpressionError> {
        self.with_resolver(|resolver| resolver.quantity_among(text, &self.measuring.labels))
    }

    /// What makes its motion jump, if anything does.
    pub(crate) fn discontinuity(&self) -> Option<&'static str> {
        event::discontinuity(&*self.model, &self.events)
    }

    /// Moves a state, which has its discrete part, onto the model's constraints if it can.
    pub(crate) fn return_to_constraints(&self, t: f64, state: &mut [f64]) {
        let mut moved = state[..self.model.layout().dimension()].to_vec();
        let system = self
            .model
            .extensions()
            .smooth
            .map(|own| own.system(t, state));
        if system.is_some_and(|own| own.return_to_constraints(t, &mut moved).is_ok()) {
            state[..moved.len()].copy_from_slice(&moved);
        }
    }

    /// Its run from a start, as lanes see it. None if its model cannot run in lanes.
    pub(crate) fn as_member<'a>(&'a self, start: &'a [f64]) -> Option<Member<'a>> {
        Some(Member {
            equations: self.model.extensions().vectorized?,
            settings: &self.settings,
            span: Span {
                start: self.start_time(),
                end: self.end_time(),
            },
            start,
            conditions: self.events.iter().map(|event| &event.when).collect(),
            requests: &self.measuring.requests,
        })
    }

    fn spellings(&self) -> &[(String, Node)] {
        &self.extras().remarks.spellings
    }

    pub(crate) fn axes(&self) -> &[Axis] {
        &self.extras().axes
    }

    /// Its title, or else its kind.
    pub fn title(&self) -> &str {
        &self.extras().title
    }

    /// Its description, which may be empty.
    pub fn description(&self) -> &str {
        &self.extras().description
    }

    /// The kind of its model, as `string`.
    pub fn kind(&self) -> &str {
        self.kind.name
    }

    /// The method, given or chosen for the model.
    pub fn method(&self) -> Method {
        self.settings.method
    }

    /// The methods that can serve its model.
    pub fn methods(&self) -> impl Iterator<Item = Method> {
        Method::WITH_LINK_METHODS
            .iter()
            .copied()
            .filter(|&method| self.can_use(method))
    }

    /// Whether a fixed-step method can run it without `solver.dt`.
    pub fn has_default_step(&self) -> bool {
        self.model.facts().has_default_step
    }

    /// Whether any of its events can end a run.
    pub fn has_stopping_event(&self) -> bool {
        self.events.iter().any(|event| event.trigger.stops)
    }

    /// The file that its model was read from, beside the scene's own: a cloth's mesh, or else an
    /// obstacle's.
    pub fn input_file(&self) -> Option<&Path> {
        self.mesh_files().first().map(|file| &*file.path)
    }

    /// Every file that it was read from, beside its own: meshes, and measured data.
    pub fn input_files(&self) -> impl Iterator<Item = &Path> {
        let meshes = self.mesh_files().iter().map(|file| &*file.path);
        meshes.chain(self.data_files().map(|file| &*file.path))
    }

    pub(crate) fn mesh_files(&self) -> &[MeshFile] {
        let particles = self.model.extensions().particles;
        particles.map_or(&[], |own| own.files())
    }

    fn data_files(&self) -> impl Iterator<Item = &DataFile> {
        let of_model = self
            .model
            .extensions()
            .vocabulary
            .map_or(&[][..], |own| own.data_files());
        let overlays = self.view().plots.iter().flat_map(|plot| &plot.data);
        of_model.iter().chain(overlays.filter_map(|own| own.file()))
    }

    /// Whether its model has earthquakes to list.
    pub fn has_earthquakes(&self) -> bool {
        self.model.extensions().earthquakes.is_some()
    }

    /// The names of what its model reports beside the state.
    pub fn measure_names(&self) -> &[&str] {
        self.model.facts().measure_names
    }

    /// The step, given or chosen for the model. An adaptive method has none.
    pub fn dt(&self) -> Option<f64> {
        (!self.method().is_adaptive()).then_some(self.settings.dt)
    }

    /// The time at which a run starts.
    pub fn start_time(&self) -> f64 {
        self.timing.start
    }

    /// The time at which a run ends. It is before the start if time runs backward.
    pub fn end_time(&self) -> f64 {
        self.timing.end()
    }

    /// The names of the state's components: the positions, then the velocities.
    pub fn names(&self) -> impl Iterator<Item = String> + use<> {
        let model = self.model.clone();
        (0..model.layout().dimension()).map(move |index| model.layout().name(index))
    }

    /// What a user should know before it runs, such as a step past the stability limit.
    pub fn warnings(&self) -> &[String] {
        &self.extras().remarks.warnings
    }

    /// Harmless things that a user may not expect, such as a key that its method ignores.
    pub fn notes(&self) -> &[String] {
        &self.extras().remarks.notes
    }

    /// Whether it has `[[vary]]` tables.
    pub fn is_ensemble(&self) -> bool {
        !self.axes().is_empty()
    }

    /// The name of the event with this index.
    pub fn event_name(&self, index: usize) -> Option<&str> {
        self.events.get(index).map(|event| event.name.as_str())
    }

    /// Whether its energy is constant: nothing damps or drives it.
    pub fn is_conservative(&self) -> bool {
        self.model.facts().is_conservative
    }

    pub(crate) fn measures(&self, state: &[f64]) -> Vec<f64> {
        self.model
            .extensions()
            .measures
            .map_or_else(Vec::new, |model| model.measures(state))
    }

    /// The columns of its rows.
    pub fn columns(&self) -> Columns {
        Columns::new(
            &self.model,
            self.timing.record.clone(),
            self.measuring.labels.clone(),
        )
    }

    pub(crate) fn computed_columns(&self) -> &[Quantity] {
        self.timing
            .record
            .as_ref()
            .map_or(&[], |record| &record.computed)
    }

    pub(crate) fn controls(&self) -> &[Control] {
        &self.extras().remarks.controls
    }

    pub(crate) fn view(&self) -> &View {
        &self.extras().view
    }
}

fn read_kind<'a>(root: &'a Section<'a>) -> Checked<(Section<'a>, &'static Kind)> {
    let section = root.table(&MODEL)?;
    let kind = KINDS[section.word("kind", KINDS.iter().map(|kind| kind.name))?];
    section.allow(kind.keys, Some("kind"))?;
    Ok((section, kind))
}

impl std::fmt::Debug for Scene {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Scene")
            .field("kind", &self.kind())
            .field("method", &self.method())
            .finish_non_exhaustive()
    }
}
