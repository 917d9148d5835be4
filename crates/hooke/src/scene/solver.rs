//! The `[solver]` table.

use hooke_models::{Facts, Model};
use hooke_ode::Method;
use hooke_ode::engine::Settings;
use hooke_schema::format::{exact, figure};
use hooke_schema::key::{Allowed, Form, Key};
use hooke_schema::node::Value;
use hooke_schema::{Checked, Section};

use super::timing::Timing;
use crate::stability;

const METHODS: &[Method] = Method::WITH_LINK_METHODS;
const MOST_STEPS: f64 = 1e14;
pub const MOST_RACERS: usize = 6;

static METHOD: Key = Key::new(
    "method",
    Form::Name("a method's name", || {
        METHODS.iter().map(|method| method.name()).collect()
    }),
    "The integrator.",
)
.or_else("the best for the model");
static DT: Key = Key::number(
    "dt",
    Allowed::Positive,
    "s",
    "The step of a fixed-step method.",
)
.or_else("a safe and accurate one; required for typed equations");
static RTOL: Key = Key::number(
    "rtol",
    Allowed::Between(0.0, 1.0),
    "",
    "An adaptive method's relative tolerance.",
)
.or(1e-9);
static ATOL: Key = Key::new(
    "atol",
    Form::Other("a number from 0 up, or a table of them by name"),
    "An adaptive method's absolute tolerance.",
)
.or_else("each variable is held to its own size");
static ONE_ATOL: Key = Key::number("atol", Allowed::NotNegative, "", "");
static MAX_STEP: Key = Key::number(
    "max_step",
    Allowed::Positive,
    "s",
    "The longest step that Hooke may choose.",
)
.or_else("none");
static ITERATIONS: Key = Key::number(
    "iterations",
    Allowed::Whole(1, 100_000),
    "",
    "Passes over the links in a step.",
)
.or_else("20 for pbd, 1 for xpbd");
pub static SOLVER: Key = Key::new("solver", Form::Table(KEYS), "The integrator.");
pub static RACE: Key = Key::new(
    "race",
    Form::Tables(KEYS),
    "Two to six methods that race in the lab, and that `compare` takes. Each has keys of \
     `solver`, over those.",
);
static KEYS: &[&Key] = &[&METHOD, &DT, &RTOL, &ATOL, &MAX_STEP, &ITERATIONS];

/// Returns the settings, and whether their step was chosen for the model.
pub(super) fn read(
    root: &Section,
    model: &dyn Model,
    timing: &Timing,
) -> Checked<(Settings, bool)> {
    let solver = root.table(&SOLVER)?;
    read_over(&solver, &solver, model, timing)
}

/// The settings of each method in the race.
pub(super) fn read_race(
    view: &Section,
    model: &dyn Model,
    timing: &Timing,
) -> Checked<Vec<Settings>> {
    let (racers, beneath) = (view.tables(&RACE)?, view.top().table(&SOLVER)?.quietly());
    if racers.len() == 1 || racers.len() > MOST_RACERS {
        return view.fault(
            &RACE,
            format!(
                "must have from 2 to {MOST_RACERS} methods, but has {}",
                racers.len()
            ),
        );
    }
    racers
        .iter()
        .map(|racer| Ok(read_over(&racer.quietly(), &beneath, model, timing)?.0))
        .collect()
}

/// A key that `solver` lacks is looked for `beneath` it.
fn holder<'a>(solver: &'a Section<'a>, beneath: &'a Section<'a>, key: &Key) -> &'a Section<'a> {
    if solver.has(key) || !beneath.has(key) {
        solver
    } else {
        beneath
    }
}

/// For a model with these facts, and so many numbers in its state.
pub(super) fn method(root: &Section, facts: &Facts, numbers: usize) -> Checked<Method> {
    let solver = root.table(&SOLVER)?;
    choose_method(&solver, &solver, facts, numbers)
}

fn choose_method(
    solver: &Section,
    beneath: &Section,
    facts: &Facts,
    numbers: usize,
) -> Checked<Method> {
    let has = |key: &Key| solver.has(key) || beneath.has(key);
    let can_serve = |method: &Method| facts.unsupported_reason(*method, numbers).is_none();
    let names = METHODS.iter().map(|method| method.name());
    let method = match facts.default_method {
        _ if has(&METHOD) => METHODS[holder(solver, beneath, &METHOD).word(METHOD.name, names)?],
        usual if usual.is_adaptive() && has(&DT) => Method::Rk4,
        usual if !usual.is_adaptive() && !has(&DT) && (has(&RTOL) || has(&ATOL)) => {
            Some(Method::Dop853).filter(can_serve).unwrap_or(usual)
        }
        usual => usual,
    };
    let Some(reason) = facts.unsupported_reason(method, numbers) else {
        return Ok(method);
    };
    let able = METHODS.iter().copied().filter(can_serve).map(Method::name);
    let able = able.collect::<Vec<_>>().join(", ");
    solver.fault(
        &METHOD,
        format!("cannot be {method} for this model: {reason}. These can serve it: {able}."),
    )
}

fn read_over(
    solver: &Section,
    beneath: &Section,
    model: &dyn Model,
    timing: &Timing,
) -> Checked<(Settings, bool)> {
    let with = |key: &Key| holder(solver, beneath, key);
    let given_dt = with(&DT).optional_number(&DT)?;
    let method = choose_method(solver, beneath, &model.facts(), model.layout().dimension())?;
    let usual_iterations = if method == Method::Pbd { 20 } else { 1 };
    let mut settings = Settings {
        method,
        dt: f64::NAN,
        rtol: with(&RTOL).number(&RTOL)?,
        atol: read_atol(with(&ATOL), model)?,
        max_step: with(&MAX_STEP)
            .optional_number(&MAX_STEP)?
            .unwrap_or(f64::INFINITY),
        iterations: with(&ITERATIONS)
            .optional_number(&ITERATIONS)?
            .map_or(usual_iterations, |count| count as u32),
        backward: timing.direction < 0.0,
        bound: model.facts().bound,
        first_step: None,
        turns_to_bdf: false,
        may_turn_implicit: !with(&METHOD).has(&METHOD)
            && model.facts().may_turn_implicit(model.layout().dimension()),
    };
    if !method.needs_links() {
        solver.note_unused(&ITERATIONS, "it is for pbd and xpbd");
    }
    if method.is_adaptive() {
        if settings.rtol == 0.0 && settings.atol.contains(&Some(0.0)) {
            return solver.fault(&ATOL, "must be above 0 where solver.rtol is 0");
        }
        let is_too_tight = settings.rtol > 0.0 && settings.rtol < 1e-15;
        solver.note(|| {
            is_too_tight.then(|| "solver.rtol is below rounding, and counts as 1e-15.".to_owned())
        });
        check_step(with(&MAX_STEP), &MAX_STEP, settings.max_step, timing)?;
        solver.note(|| {
            given_dt.map(|_| {
                format!(
                    "{method} picks its own steps and ignores solver.dt; solver.rtol sets its \
                     accuracy."
                )
            })
        });
    } else {
        if given_dt.is_none() && !model.facts().has_default_step {
            let cure = "Give a step, such as 0.01, or choose an adaptive method, such as dop853";
            return solver.fault(
                &DT,
                format!("is missing, and {method} needs it for typed equations. {cure}."),
            );
        }
        check_step(with(&MAX_STEP), &MAX_STEP, settings.max_step, timing)?;
        let usual_step = || stability::default_step(method, model, timing.duration);
        settings.dt = given_dt.unwrap_or_else(|| usual_step().min(settings.max_step));
        check_step(with(&DT), &DT, settings.dt, timing)?;
        let unused = [&RTOL, &ATOL].into_iter();
        for key in unused.chain((settings.dt > settings.max_step).then_some(&MAX_STEP)) {
            let why = format!("{method} has a fixed step, and solver.dt sets its accuracy");
            solver.note_unused(key, &why);
        }
        solver.warn(|| stability::stability_warning(&settings, model, timing.duration));
        let is_coarse = !timing.can_resolve(settings.dt / 1e3);
        solver.warn(|| {
            is_coarse.then(|| {
                "run.start is so large that the clock can hardly tell the steps apart, and times \
                 are off by a part of a step. Start nearer to 0."
                    .to_owned()
            })
        });
    }
    Ok((settings, !method.is_adaptive() && given_dt.is_none()))
}

fn read_atol(solver: &Section, model: &dyn Model) -> Checked<Vec<Option<f64>>> {
    if !solver.has(&ATOL) {
        return Ok(Vec::new());
    } else if !matches!(solver.node(ATOL.name).value, Value::Table(_)) {
        return Ok(vec![solver.optional_number(&ONE_ATOL)?]);
    }
    let (table, mut each) = (solver.table(&ATOL)?, vec![None; model.layout().dimension()]);
    for entry in table.present() {
        let component = model
            .layout()
            .index_of(&entry.name)
            .ok_or_else(|| model.layout().unknown_name(&entry.name, &[]))
            .or_else(|reason| table.fault_of_name(entry, format!("is wrong: {reason}")))?;
        each[component] = Some(solver.number_in(&entry.node, &ONE_ATOL, None)?);
    }
    Ok(each)
}

fn check_step(solver: &Section, key: &Key, step: f64, timing: &Timing) -> Checked<()> {
    let is_too_many = timing.duration / step > MOST_STEPS;
    if step == f64::INFINITY || (timing.can_resolve(step) && !is_too_many) {
        return Ok(());
    }
    let (cause, cure) = match is_too_many {
        true => (
            format!(
                "would take more than {MOST_STEPS:e} steps over run.duration = {}",
                exact(timing.duration)
            ),
            "shorten run.duration",
        ),
        false => (
            format!(
                "is too small to advance the clock at run.start = {}",
                exact(timing.start)
            ),
            "start nearer to 0",
        ),
    };
    let complaint = match solver.has(key) {
        true => format!("= {} {cause}; make it larger, or {cure}", exact(step)),
        false => format!(
            "must be {} for the model's fastest motion, which {cause}; {cure}, soften the model, \
             or use radau5",
            figure(step, 2)
        ),
    };
    solver.fault(key, complaint)
}
