//! The names of controls, and messages that use them in place of a scene's keys.

use hooke::internal::{self, Control, Form, Setting};
use hooke::{Method, Scene};

use crate::methods;

const ORDINALS: [&str; 10] = [
    "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth",
];
/// The keys whose controls are not the model's.
const OTHER_CONTROLS: [(&str, &str); 6] = [
    ("solver.dt", "Step"),
    ("solver.rtol", "Tolerance"),
    ("solver.method", "Method"),
    ("solver.iterations", "Passes"),
    ("view.plots", "Plots"),
    ("title", "Name"),
];

fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).collect()
}

/// Such as "the upper rod". `index` is none for a value that all of them share.
fn part(noun: &str, index: Option<usize>, scene: &Scene) -> String {
    let noun = noun.replace("solid", "obstacle");
    let count = match noun == "obstacle" {
        true => 1 + usize::from(has_controls_under(scene, "model.obstacle.1.")),
        false => scene.names().take(8).count() / 2,
    };
    let hangs = scene.kind() == "pendulum";
    match (index, count) {
        (None | Some(0), ..=1) => format!("the {noun}"),
        (None, _) => format!("each {noun}"),
        (Some(index), 2) if hangs => format!("the {} {noun}", ["upper", "lower"][index]),
        (Some(index), 3) if hangs => format!("the {} {noun}", ["upper", "middle", "lower"][index]),
        (Some(index), _) if index < ORDINALS.len() => format!("the {} {noun}", ORDINALS[index]),
        (Some(index), _) => format!("{noun} {}", index + 1),
    }
}

fn has_controls_under(scene: &Scene, start: &str) -> bool {
    let mut all = internal::controls(scene).iter();
    all.any(|own| own.path.starts_with(start))
}

pub fn label(control: &Control, scene: &Scene) -> String {
    if let Some(label) = &control.label {
        return label.clone();
    }
    let title = capitalised(&control.key.title.replace('_', " "));
    let index = control.path.rsplit('.').find_map(|own| own.parse().ok());
    if let Some((before, rest)) = title.split_once('[')
        && let Some((noun, after)) = rest.split_once(']')
    {
        return format!("{before}{}{after}", part(noun, index, scene));
    }
    let last = control.path.rsplit('.').next().unwrap_or_default();
    let (mut titles, index) = (title.split('|'), last.parse::<usize>().ok());
    let whole = titles.next().unwrap_or_default();
    match (index, control.key.form) {
        (None, _) => whole.to_owned(),
        (Some(index), Form::Vector) => format!("{whole} along {}", ["x", "y", "z"][index]),
        (Some(index), _) => titles
            .nth(index)
            .map_or_else(|| format!("{whole} {}", index + 1), str::to_owned),
    }
}

/// The choice that a control belongs to, as an amplitude does to an end of a string.
pub fn choice_of<'a>(control: &Control, scene: &'a Scene) -> Option<&'a Control> {
    let mut all = internal::controls(scene).iter().take(100);
    all.find(|own| {
        let rest = control.path.strip_prefix(&own.path);
        matches!(own.setting, Setting::Choice(_)) && rest.is_some_and(|own| own.starts_with('.'))
    })
}

/// A label that can stand alone.
pub fn whole_label(control: &Control, scene: &Scene) -> String {
    let own = label(control, scene);
    match choice_of(control, scene) {
        Some(choice) if !own.contains(' ') => {
            format!("{own} of the {}", label(choice, scene).to_lowercase())
        }
        _ if control.label.is_some() && control.key.name == "start" => format!("Start of {own}"),
        _ if control.key.name == "lagrangian" => "Lagrangian".to_owned(),
        _ if control.key.name == "hamiltonian" => "Hamiltonian".to_owned(),
        _ => own,
    }
}

/// The factor and the unit with which a control shows its value. Angles are in degrees.
pub fn shown_unit(control: &Control) -> (f64, String) {
    match control.key.unit {
        "rad" => (1.0_f64.to_degrees(), "°".to_owned()),
        "" | "1" => (1.0, String::new()),
        unit => (1.0, format!(" {}", unit.trim_start_matches('1'))),
    }
}

/// A method's step or tolerance.
pub fn step(scene: &Scene) -> String {
    let words = scene.describe_step();
    words.replace("dt", "step").replace("rtol", "tolerance")
}

/// That of a key's control, or else its last word.
pub fn name_of_key(key: &str, scene: &Scene) -> String {
    let key = key.replace('[', ".").replace(']', "");
    let mut controls = internal::controls(scene).iter();
    if let Some(control) = controls.find(|own| own.path == key) {
        return whole_label(control, scene);
    } else if let Some(other) = OTHER_CONTROLS.iter().find(|own| key.starts_with(own.0)) {
        return other.1.to_owned();
    }
    let last = key.rsplit('.').find(|own| own.parse::<usize>().is_err());
    last.unwrap_or(&key).replace('_', " ")
}

/// With each dotted key, and each method, under the name that the lab shows.
pub fn without_keys(message: &str, scene: &Scene) -> String {
    let rename = |piece: &str| {
        let is_outside = |c: char| !c.is_alphanumeric() && c != ']';
        let word = piece.trim_matches(is_outside);
        let (table, rest) = word.split_once('.').unwrap_or_default();
        let is_key = ["model", "solver", "run", "view", "event", "vary", "measure"]
            .contains(&table)
            && !["toml", "csv", "obj", "txt"].contains(&rest);
        // "midpoint" and "verlet" are words too, but only ever of the methods.
        let mut all = Method::WITH_LINK_METHODS.iter();
        let name = match all.find(|own| own.name() == word) {
            Some(&method) => methods::title(method).to_owned(),
            None if is_key => format!("“{}”", name_of_key(word, scene)),
            None => return piece.to_owned(),
        };
        piece.replace('`', "").replacen(word, &name, 1)
    };
    message.split_inclusive(' ').map(rename).collect()
}

/// With quotation marks for backticks.
pub fn quoting(message: &str) -> String {
    let mut marks = ['“', '”'].into_iter().cycle();
    let mark = |c| if c == '`' { marks.next() } else { Some(c) };
    message.chars().filter_map(mark).collect()
}

/// As `quoting`, with a capital and a full stop.
pub fn sentence(message: &str) -> String {
    let mut text = quoting(message.trim_end());
    // The name of a file or a variable keeps its case.
    let first = text.split(' ').next().unwrap_or_default();
    let is_word = first.chars().all(|c| c.is_ascii_lowercase());
    if is_word && (first.len() > 1 || first == "a") {
        text = capitalised(&text);
    }
    let last = text.rsplit(' ').next().unwrap_or_default();
    if !text.ends_with(['.', '?', '!']) && !last.contains(['/', '\\']) {
        text.push('.');
    }
    text
}

/// A sentence without keys.
pub fn plain(message: &str, scene: &Scene) -> String {
    sentence(&without_keys(message, scene))
}

/// The unit of a quantity in degrees, if it is an angle or the rate of one. A typed model has no
/// units, so there an angle is what a sine or a cosine is taken of.
pub fn unit_in_degrees(name: &str, scene: &Scene) -> Option<&'static str> {
    let stem = name.strip_suffix("_dot").unwrap_or(name);
    let uses = ["sin", "cos"].map(|function| format!("{function}({stem})"));
    let takes_it = |control: &Control| match &control.setting {
        Setting::Formula(text) => uses.iter().any(|own| text.contains(own)),
        _ => false,
    };
    match scene.quantity(name).ok()?.unit {
        "rad" => Some("°"),
        "rad/s" => Some("°/s"),
        "" if stem != "t" && internal::controls(scene).iter().any(takes_it) => {
            Some(if stem == name { "°" } else { "°/s" })
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use hooke::BuiltIn;

    use super::*;

    #[test]
    fn no_two_controls_of_a_built_in_scene_have_one_name() {
        for built_in in BuiltIn::ALL {
            let scene = built_in.draft().check().unwrap();
            let all = internal::controls(&scene).iter();
            let mut names: Vec<_> = all.map(|own| whole_label(own, &scene)).collect();
            names.sort();
            for [a, b] in names.array_windows() {
                assert!(a != b && !a.contains('|'), "{a} in {}", built_in.name());
            }
        }
    }

    #[test]
    fn a_message_names_the_controls() {
        let scene = Scene::open("double-pendulum").unwrap();
        assert_eq!(
            plain(
                "with rk4, `model.lengths.0` needs solver.dt (see `x`)",
                &scene
            ),
            "With Runge-Kutta 4, “Length of the upper rod” needs “Step” (see “x”)."
        );
        assert_eq!(plain("model.toml is empty", &scene), "model.toml is empty.");
    }
}
