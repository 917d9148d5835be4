//! What figures show, read from their SVG.

use crate::Folder;

const DAMPED: &str = "model = { kind = 'ode', parameters = { c = 0.5, w = 1 }, start = { x = 1, v = 0 }, \
                      rates = { x = 'v', v = '-w^2*x - c*v' } }\n\
                      measure = [{ name = 'low', kind = 'min', of = 'x' }]";

fn with_an_oscillator() -> Folder {
    let folder = Folder::new();
    folder.write("s.toml", DAMPED);
    folder
}

fn draw(folder: &Folder, command: &str) -> String {
    assert_eq!(folder.run(&format!("{command} --plot p.svg"), 0)[1], "");
    folder.read("p.svg")
}

/// The points of each line that has these words among its attributes.
fn lines(svg: &str, words: &str) -> Vec<Vec<[f64; 2]>> {
    let point = |text: &str| {
        let (x, y) = text.split_once(' ').unwrap();
        [x, y].map(|own| own.parse().unwrap())
    };
    let paths = svg
        .lines()
        .filter(|line| line.starts_with("<path") && line.contains(words));
    let data = paths.map(|line| line.rsplit('"').nth(1).unwrap());
    data.map(|own| own.split(['M', 'L']).skip(1).map(point).collect())
        .collect()
}

const CURVE: &str = "stroke-width=\"1.8\"";
const OVERLAY: &str = "stroke-width=\"1.4\"";

#[test]
fn a_circle_is_round_at_equal_scales() {
    let svg = draw(
        &with_an_oscillator(),
        "run s.toml --set model.parameters.c=0 --x x --y v --equal --size 900x400",
    );
    let points = lines(&svg, CURVE).concat();
    let [width, height] = [0, 1].map(|k| {
        let all = || points.iter().map(|own| own[k]);
        all().fold(0.0, f64::max) - all().fold(1e9, f64::min)
    });
    assert!(
        (width - height).abs() < 0.5 && width > 200.0,
        "{width}, {height}"
    );
}

#[test]
fn a_formula_lies_on_the_points_that_it_describes_for_each_value_of_the_other_key() {
    let command = "sweep s.toml --vary model.parameters.c=0.1:0.9:5 --vary model.parameters.w=1:2:2 \
                   --x c --points --overlay -exp(-pi*c/sqrt(4*w^2-c^2))";
    let svg = draw(&with_an_oscillator(), command);
    let formula = lines(&svg, OVERLAY).concat();
    let dots = svg
        .lines()
        .filter(|line| line.starts_with("<circle") && line.contains("r=\"4\""));
    let is_on_it = |dot: &&str| {
        let [x, y] = [1, 3].map(|k| dot.split('"').nth(k).unwrap().parse::<f64>().unwrap());
        formula
            .iter()
            .any(|own| (own[0] - x).hypot(own[1] - y) < 0.5)
    };
    assert_eq!(dots.filter(is_on_it).count(), 10);
    assert!(svg.contains(">w = 2<") && lines(&svg, CURVE).is_empty());
}

#[test]
fn members_have_labelled_curves_in_the_units_that_were_typed_and_keep_their_rows() {
    let (folder, sweep) = (
        Folder::new(),
        "sweep simple-pendulum --vary model.angles.0=10deg:50deg:3",
    );
    assert!(draw(&folder, &format!("{sweep} -o plain.csv")).contains(">angles.0 (deg)<"));
    let svg = draw(
        &folder,
        &format!("{sweep} --x theta0 --y omega0 -o drawn.csv"),
    );
    assert!(svg.contains(">angles.0 = 30 deg<") && svg.contains(">omega0 (rad/s)<"));
    assert_eq!(folder.read("plain.csv"), folder.read("drawn.csv"));
}

#[test]
fn a_contour_follows_its_level() {
    let command = "sweep s.toml --vary model.parameters.c=0:1:9 --vary model.parameters.w=0:1:9 \
                   --y c+w --contour 0.9 --equal";
    let points = lines(&draw(&with_an_oscillator(), command), "#ffffff").concat();
    // The last two are the key's mark.
    let offsets: Vec<f64> = points[..points.len() - 2]
        .iter()
        .map(|own| own[0] - own[1])
        .collect();
    assert!(
        offsets.len() > 20 && offsets.iter().all(|own| (own - offsets[0]).abs() < 0.05),
        "{offsets:?}"
    );
}

#[test]
fn earthquakes_are_counted_either_way() {
    let (folder, run) = (Folder::new(), "run ten-blocks --earthquakes");
    assert!(draw(&folder, run).contains("at least so large"));
    assert!(draw(&folder, &format!("{run} differential")).contains("in a unit of magnitude"));
}

#[test]
fn a_letter_that_no_font_has_is_named() {
    let command = "run simple-pendulum --plot p.png --size 300x300 --title θЖ\u{40000}";
    assert!(Folder::new().run(command, 0)[1].contains("has `\u{40000}`"));
}

#[test]
fn a_wrong_choice_is_named_before_anything_runs() {
    let (folder, sweep) = (
        with_an_oscillator(),
        "sweep s.toml --vary model.parameters.c=0:1:300",
    );
    for (command, words) in [
        ("run s.toml --x z".to_owned(), "`z`"),
        ("run s.toml --overlay v".to_owned(), "formula of `t`"),
        (
            "run s.toml --x x --y v --overlay t".to_owned(),
            "formula of `x`",
        ),
        ("run s.toml --earthquakes".to_owned(), "blocks"),
        (
            format!("{sweep} --x model.parameters.w"),
            "model.parameters.c",
        ),
        (format!("{sweep} --overlay x^2"), "formula of `c`"),
        (format!("{sweep} --x t"), "300 curves"),
        (format!("{sweep} --contour 1"), "two varied keys"),
    ] {
        let error = &folder.run(&format!("{command} --plot p.svg"), 2)[1];
        assert!(
            error.contains(words) && !folder.path("p.svg").exists(),
            "{error}"
        );
    }
}
