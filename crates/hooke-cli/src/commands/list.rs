//! `hooke scenes`, `hooke show` and `hooke methods`.

use std::path::Path;

use clap::Args;
use hooke::internal::suggest;
use hooke::{BuiltIn, Draft, Method, Scene};
use serde_json::json;

use crate::print;
use crate::problem::{Outcome, Problem};
use crate::scene_options::open_all;

#[derive(Args)]
pub struct Options {
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

pub fn scenes(options: &Options) -> Outcome {
    let row = |built_in: &BuiltIn| {
        Scene::parse(built_in.text())
            .map(|scene| [built_in.name(), scene.kind(), scene.title()].map(str::to_owned))
    };
    let rows = BuiltIn::ALL
        .iter()
        .map(row)
        .collect::<Result<Vec<_>, _>>()?
        .into_iter();
    if !options.json {
        return print::table("<<<", ["name", "kind", "title"], rows);
    }
    print::json(
        &rows
            .map(|[name, kind, title]| json!({ "name": name, "title": title, "kind": kind }))
            .collect::<Vec<_>>(),
    )
}

pub fn show(name: &str) -> Outcome {
    let is_file = BuiltIn::named(name).is_none() && Path::new(name).is_file();
    if is_file || name == "-" || name.contains("#v=") {
        return print::lines(Draft::only(open_all(name.as_ref())?)?.text().lines());
    }
    let choices = || suggest(name, BuiltIn::ALL.iter().map(|scene| scene.name()));
    let unknown = || {
        Problem::Refused(format!(
            "no built-in scene is called `{name}`. {}",
            choices()
        ))
    };
    print::lines(BuiltIn::named(name).ok_or_else(unknown)?.text().lines())
}

pub fn methods(options: &Options) -> Outcome {
    if options.json {
        let describe = |method: &Method| {
            json!({
                "name": method.name(),
                "order": method.order(),
                "adaptive": method.is_adaptive(),
                "implicit": method.is_implicit(),
                "symplectic": method.is_symplectic(),
            })
        };
        return print::json(
            &Method::WITH_LINK_METHODS
                .iter()
                .map(describe)
                .collect::<Vec<_>>(),
        );
    }
    let row = |method: &Method| {
        let traits = [
            (method.is_adaptive(), "adaptive"),
            (method.is_implicit(), "implicit"),
            (method.is_symplectic(), "symplectic"),
        ];
        let traits: Vec<&str> = traits
            .into_iter()
            .filter_map(|(holds, word)| holds.then_some(word))
            .collect();
        [
            method.to_string(),
            format!(
                "{}{}",
                if method.chooses_order() { "≤ " } else { "" },
                method.order()
            ),
            traits.join(", "),
            method.summary().to_owned(),
        ]
    };
    print::table(
        "<><<",
        ["name", "order", "", ""],
        Method::WITH_LINK_METHODS.iter().map(row),
    )
}
