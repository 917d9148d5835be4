//! The commands that answer questions, and the options of figures.

use std::f64::consts::TAU;

use crate::Folder;

/// x = cos(w·t).
const SPRING: &str = "[model]\nkind = 'ode'\nparameters = { w = 2 } # rad/s\nstart = { x = 1, v = 0 }\n\
                      rates = { x = 'v', v = '-w^2*x' }\n\n\
                      [[measure]]\nname = 'period'\nkind = 'period'\nof = 'x'\n";

fn with_a_spring() -> Folder {
    let folder = Folder::new();
    folder.write("s.toml", SPRING);
    let row = |k: u32| {
        format!(
            "{};{:.9}\r\n",
            0.25 * f64::from(k),
            (0.75 * f64::from(k)).cos()
        )
    };
    let rows: String = (0..40).map(row).collect();
    folder.write(
        "d.csv",
        format!("\u{feff}Zeit;Weg\r\n{}", rows.replace('.', ",")),
    );
    folder
}

#[track_caller]
fn assert_near(value: &serde_json::Value, expected: f64) {
    assert!(
        (value.as_f64().unwrap() - expected).abs() < 1e-7,
        "{value}, not {expected}"
    );
}

#[test]
fn a_measure_joins_the_results_of_a_run_and_of_a_sweep() {
    let folder = with_a_spring();
    assert_near(
        &folder.json("run s.toml", 0)["measures"]["period"],
        TAU / 2.0,
    );
    folder.write("m.csv", "model.parameters.w\n3\n0\n");
    let [table, warning] = folder.run(
        "sweep s.toml --members m.csv --set run.record=period*w -o -",
        0,
    );
    let rows: Vec<&str> = table.lines().collect();
    assert_eq!(
        [rows[0], rows[2]],
        [
            "model.parameters.w,status,t,period*w,period",
            "0.0,finished,10.0,,"
        ]
    );
    assert!(rows[1].starts_with("3.0,finished,10.0,6.283185"), "{table}");
    assert!(
        warning.contains("1 of 2 members lack a measure"),
        "{warning}"
    );
    assert!(
        folder.run("sweep s.toml --members m.csv -o m.csv", 2)[1].contains("overwrite the data")
    );
}

#[test]
fn statistics_and_sections_do_not_depend_on_the_threads() {
    let folder = with_a_spring();
    for command in [
        "sweep s.toml --set run.sample=1 --plot p.svg --over-time -",
        "section s.toml --when x --direction both --of v --plot p.svg -o -",
    ] {
        let [one, three] = [1, 3].map(|threads| {
            folder.run(
                &format!("{command} --vary model.parameters.w=2:3:300 --threads {threads}"),
                0,
            )
        });
        assert_eq!(one, three);
        folder.write("out.csv", &one[0]);
        let (names, rows) = folder.csv("out.csv");
        match &names.join(",")[..] {
            "t,members,x_mean,x_deviation,v_mean,v_deviation" => {
                assert_eq!(rows[0], [0.0, 300.0, 1.0, 0.0, 0.0, 0.0])
            }
            "model.parameters.w,t,v" => {
                assert!(rows.iter().all(|row| (row[2].abs() - row[0]).abs() < 1e-7))
            }
            other => panic!("{other}"),
        }
    }
}

#[test]
fn modes_are_printed_and_written_and_an_unstable_equilibrium_is_called_so() {
    let folder = Folder::new();
    let found = folder.json("modes simple-pendulum --set model.lengths=9.81 -o m.csv", 0);
    assert_near(&found["modes"][0]["frequency"], 1.0 / TAU);
    assert_eq!(folder.csv("m.csv").0, ["frequency", "decay", "theta0"]);
    let [summary, warning] =
        folder.run("modes simple-pendulum --set model.angles=3 --plot m.svg", 0);
    assert!(summary.contains("theta0 = 3.141593") && warning.contains("unstable"));
}

#[test]
fn a_fit_writes_a_scene_that_keeps_its_comments_and_runs() {
    let folder = with_a_spring();
    let fit = "fit s.toml d.csv --fit model.parameters.w --match x=weg --time Zeit";
    let found = folder.json(&format!("{fit} -o f.toml --plot f.png"), 0);
    assert_near(&found["parameters"]["model.parameters.w"]["value"], 3.0);
    assert_near(
        &folder.json("run f.toml", 0)["measures"]["period"],
        TAU / 3.0,
    );
    assert!(folder.read("f.toml").contains("# rad/s"));
    for (from, to, status, words) in [
        ("weg", "way", 2, "Zeit, Weg"),
        ("d.csv", "e.csv", 1, "cannot read e.csv"),
        ("x=weg", "x", 2, "QUANTITY=COLUMN"),
        ("Zeit", "Zeit -o f.csv", 2, ".toml"),
    ] {
        let error = &folder.run(&fit.replace(from, to), status)[1];
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_figure_takes_words_scales_a_size_and_data() {
    let folder = with_a_spring();
    let options = "--title <Mine> --x-label across --y-label up --size 640x480 --log x,y";
    let warning = &folder.run(
        &format!("run s.toml --plot p.svg {options} --data d.csv --match x=1"),
        0,
    )[1];
    assert!(
        warning.contains("leaves out where `x` is not above 0"),
        "{warning}"
    );
    let figure = folder.read("p.svg");
    for words in [
        "&lt;Mine&gt;",
        "across",
        "up",
        "width=\"640\" height=\"480\"",
        "x, data",
    ] {
        assert!(figure.contains(words), "{words}");
    }
    folder.run(
        "run s.toml --plot p.svg --x v --data d.csv --match x=1 --match v=0",
        0,
    );
    assert_eq!(folder.read("p.svg").matches("<circle").count(), 41);
    assert!(
        folder.run("run s.toml --plot p.svg --x v --data d.csv --match x=1", 2)[1]
            .contains("`v` across")
    );
    folder.run("sweep flip-map --vary model.angles.0=1:2:3 --vary model.angles.1=1:2:3 --plot p.png --size 300x300 --log color", 0);
}

#[test]
fn find_and_orbit_write_scenes_that_meet_what_was_sought() {
    let (folder, find) = (
        Folder::new(),
        "find simple-pendulum --set run.duration=1 --key model.gravity=1:4",
    );
    let found = folder.json(&format!("{find} --where theta0==0 -o found.toml"), 0);
    assert_eq!(found["solutions"].as_array().unwrap().len(), 1);
    assert!(
        folder.json("run found.toml", 0)["state"][0]
            .as_f64()
            .unwrap()
            .abs()
            < 1e-9
    );
    let error = &folder.run(&format!("{find} --where theta0==9 -o none.toml"), 3)[1];
    assert!(
        error.contains("no solution") && !folder.path("none.toml").exists(),
        "{error}"
    );
    assert!(folder.run(&format!("{find} --maximize theta9"), 2)[1].contains("theta0"));

    let orbit = folder.json("orbit driven-pendulum -o on.toml", 0);
    let end = folder.json(
        &format!("run on.toml --set run.duration={}", orbit["period"]),
        0,
    );
    let [sought, reached] = [&orbit, &end].map(|own| own["state"][1].as_f64().unwrap());
    assert!((sought - reached).abs() < 1e-6, "{orbit} {end}");
}

#[test]
fn sound_writes_a_wav_file_or_leaves_the_earlier_one() {
    let (folder, sound) = (
        Folder::new(),
        "sound guitar --set run.duration=0.01 -o note.wav",
    );
    let [printed, remarks] = folder.run(&format!("{sound} --of y0 --speed 1/2"), 0);
    assert_eq!(
        (printed.trim(), &*remarks),
        ("wrote 0.02 s of sound to note.wav", "")
    );
    let written = std::fs::read(folder.path("note.wav")).unwrap();
    assert_eq!(
        (&written[8..12], written.len()),
        (&b"WAVE"[..], 44 + 2 * 882)
    );
    for (rest, words) in [
        ("--of y999", "y0 to y199"),
        ("--of tension", "does not change"),
        ("--of y0 --speed 0", "above 0"),
    ] {
        assert!(
            folder.run(&format!("{sound} {rest}"), 2)[1].contains(words),
            "{rest}"
        );
    }
    assert_eq!(std::fs::read(folder.path("note.wav")).unwrap(), written);
    assert!(folder.run("sound guitar --of y0 -o note.mp3", 2)[1].contains(".wav"));
}

#[test]
fn a_sheets_catalogue_has_places_and_areas() {
    let folder = Folder::new();
    folder.run("run fault-sheet --set model.count=[5,4] --set model.spacing=10 --set model.jitter=0 --set run.duration=6000 --catalog q.csv", 0);
    let (header, rows) = folder.csv("q.csv");
    assert_eq!(header[6..], ["x", "y", "area"]);
    assert!(!rows.is_empty());
    for row in rows {
        assert_eq!(
            [row[6] + 5.0 * row[7], row[8]],
            [10.0 * row[2], 100.0 * row[3]]
        );
    }
}
