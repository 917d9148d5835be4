//! What the commands compute and report.

use serde_json::json;

use crate::{Folder, state};

#[test]
fn json_csv_and_npz_hold_the_same_bits() {
    let folder = Folder::new();
    let result = folder.json("run double-pendulum -o out.csv", 0);
    folder.run("run double-pendulum -o out.npz", 0);
    let (header, rows) = folder.csv("out.csv");
    assert_eq!(
        header,
        [
            "t",
            "theta0",
            "theta1",
            "omega0",
            "omega1",
            "kinetic",
            "potential",
            "energy"
        ]
    );
    assert_eq!(
        (rows.len(), &rows[1000][1..5], rows[1000][7]),
        (
            1001,
            &state(&result)[..],
            result["energy"]["end"].as_f64().unwrap()
        )
    );
    assert_eq!(folder.npz("out.npz"), (header, rows));
    assert_eq!(
        (&result["status"], &result["time"], &result["measures"]),
        (&json!("finished"), &json!(10.0), &json!({}))
    );
}

#[test]
fn record_chooses_the_columns() {
    let folder = Folder::new();
    folder.run(
        "run pluck --set run.record=[energy,y3] --set run.sample=5 -o out.csv",
        0,
    );
    let (header, rows) = folder.csv("out.csv");
    assert_eq!(
        (header.join(","), rows.len()),
        ("t,energy,y3".to_owned(), 3)
    );
}

#[test]
fn every_listed_scene_survives_show() {
    let folder = Folder::new();
    for entry in folder.json("scenes", 0).as_array().unwrap() {
        let name = entry["name"].as_str().unwrap();
        folder.write("copy.toml", &folder.run(&format!("show {name}"), 0)[0]);
        let run = |scene| state(&folder.json(&format!("run {scene} --set run.duration=0.1"), 0));
        assert_eq!(run(name), run("copy.toml"));
    }
    assert!(
        folder.run("show pluk", 2)[1].contains("`pluck`")
            && folder.run("run pluk", 2)[1].contains("`pluck`")
    );
    let verlet = json!({
        "name": "verlet", "order": 2, "adaptive": false, "implicit": false, "symplectic": true
    });
    assert!(
        folder
            .json("methods", 0)
            .as_array()
            .unwrap()
            .contains(&verlet)
    );
}

#[test]
fn a_blow_up_has_status_3_and_keeps_its_rows() {
    let folder = Folder::new();
    let arguments = "run nine-beads --set solver.dt=0.07";
    let [_, errors] = folder.run(&format!("{arguments} -o out.npz"), 3);
    assert!(
        errors.contains("warning: solver.dt = 0.07 is past the stability limit")
            && errors.contains("blew up at t = "),
        "{errors}"
    );
    let (result, (_, rows)) = (folder.json(arguments, 3), folder.npz("out.npz"));
    assert!(rows.iter().flatten().all(|x| x.is_finite()) && result["status"] == "failed");
    assert!((result["time"].as_f64().unwrap() - rows[rows.len() - 1][0]).abs() < 1.0 / 60.0);
}

#[test]
fn an_explicit_method_that_meets_stiffness_names_radau5() {
    let arguments = "run simple-pendulum --set solver.method=dopri5 --set model.damping=";
    assert!(Folder::new().run(&format!("{arguments}1e4"), 0)[1].contains("radau5"));
    assert!(Folder::new().run(&format!("{arguments}1e12"), 3)[1].contains("radau5"));
}

#[test]
fn an_events_name_stays_text() {
    let folder = Folder::new();
    folder.write(
        "s.toml",
        "title = '<b>&'\nmodel.kind = 'pendulum'\nevent = [{ name = '=1,\"2\"', when = 't - 1', \
         stop = true }]",
    );
    assert_eq!(
        folder.json("run s.toml --events events.csv --plot p.svg", 0)["status"],
        "stopped"
    );
    assert!(
        folder
            .read("events.csv")
            .starts_with("t,name,theta0,omega0\n1.0,\"'=1,\"\"2\"\"\",")
    );
    assert!(folder.read("p.svg").contains("&lt;b&gt;&amp;"));
}

#[test]
fn compare_reports_true_errors_measured_orders_and_failures() {
    let folder = Folder::new();
    // Its one bead moves as cos t.
    folder.write(
        "s.toml",
        "model = { kind = 'string', beads = 1, length = 2, density = 2, position = 1 }\n\
         solver.dt = 0.01",
    );
    let rows = folder.json("compare s.toml --methods euler,verlet,rk4 --plot p.svg", 0);
    assert_eq!(rows.as_array().unwrap().len(), 3);
    for (row, order) in rows.as_array().unwrap().iter().zip([1, 2, 4]) {
        let method = row["method"].as_str().unwrap();
        let end = state(&folder.json(&format!("run s.toml --set solver.method={method}"), 0));
        let error = (end[0] - 10.0_f64.cos())
            .abs()
            .max((end[1] + 10.0_f64.sin()).abs());
        assert!(
            (row["error"].as_f64().unwrap() / error - 1.0).abs() < 0.01,
            "{row}"
        );
        assert!(
            folder
                .read("p.svg")
                .contains(&format!("{method}, order {order}.0")),
            "{method}"
        );
    }
    let rows = folder.json("compare nine-beads --methods euler,rk4", 0);
    assert_eq!(
        (&rows[0]["status"], &rows[0]["error"], &rows[1]["status"]),
        (&json!("failed"), &json!(null), &json!("finished"))
    );
    assert!(
        folder.run(
            "compare double-pendulum --methods rk4 --set run.duration=60",
            0
        )[1]
        .contains("chaotic")
    );
    assert!(
        !folder.run(
            "compare double-pendulum --methods rk4 --set run.duration=2",
            0
        )[1]
        .contains("chaotic")
    );
}

#[test]
fn a_sweeps_rows_do_not_depend_on_threads_or_shards() {
    let folder = Folder::new();
    let sweep = |options: &str| {
        let grid =
            "--vary model.angles.0=-3:3:31 --vary model.angles.1=-3:3:23 --set run.duration=3";
        folder.run(&format!("sweep flip-map {grid} {options} -o out.csv"), 0);
        folder
            .read("out.csv")
            .lines()
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    let whole = sweep("--threads 1 --plot map.png");
    assert_eq!(
        (whole.len(), &*whole[0]),
        (
            714,
            "model.angles.0,model.angles.1,status,t,theta0,theta1,omega0,omega1,energy"
        )
    );
    assert_eq!(sweep("--threads 3"), whole);
    assert_eq!(
        (0..3)
            .flat_map(|part| sweep(&format!("--shard {part}/3")).split_off(1))
            .collect::<Vec<_>>(),
        whole[1..]
    );
    assert!(
        std::fs::read(folder.path("map.png"))
            .unwrap()
            .starts_with(b"\x89PNG")
    );
    let counts = folder.json(
        "sweep coupled-pendulums --set solver.dt=0.01 --vary model.coupling=1:1e6:2 --plot \
         curve.svg",
        0,
    );
    assert_eq!(
        (&counts["members"], &counts["failed"]),
        (&json!(2), &json!(1))
    );
    assert!(folder.run("sweep pluck", 2)[1].contains("--vary"));
}

#[test]
fn doubtful_results_get_a_warning() {
    let folder = Folder::new();
    let cases = [
        (
            "run large-swing --set solver.method=verlet --set solver.dt=0.57",
            "energy rose",
        ),
        (
            "sweep nine-beads --vary solver.dt=0.01:0.06:2",
            "stability limit",
        ),
        (
            "sweep double-pendulum --vary model.angles.0=1:120:2",
            "120 deg",
        ),
        (
            "compare large-swing --methods euler,dop853 --set solver.dt=0.01",
            "euler: the energy",
        ),
    ];
    for (arguments, words) in cases {
        assert!(folder.run(arguments, 0)[1].contains(words), "{arguments}");
    }
}

#[test]
fn the_advised_step_holds_on_a_nonlinear_model() {
    let folder = Folder::new();
    let [_, warning] = folder.run(
        "run double-pendulum --set solver.method=rk4 --set solver.dt=1",
        3,
    );
    let advised = warning
        .split("Set solver.dt = ")
        .nth(1)
        .unwrap()
        .split(' ')
        .next()
        .unwrap();
    let energy = &folder.json(
        &format!("run double-pendulum --set solver.method=rk4 --set solver.dt={advised}"),
        0,
    )["energy"];
    assert!((energy["end"].as_f64().unwrap() - energy["start"].as_f64().unwrap()).abs() < 1e-3);
}

/// Plays the file as a viewer would, and holds its last frame to the run's last state.
#[test]
fn an_animation_ends_where_the_run_does_and_keeps_its_texture() {
    let folder = Folder::new();
    folder.write(
        "a.obj",
        "v 0 0 0\nv 1 0 0\nv 0 0 1\nvt 0.25 0\nvt 1 0.75\nf 1/1 2/2 3/-1\n",
    );
    folder.write(
        "a.toml",
        "model = { kind = 'cloth', mesh = 'a.obj', pins = [1] }\nrun.duration = 1",
    );
    let state = folder.json("run a.toml -o a.glb --set run.sample=0.25", 0)["position"].clone();
    let bytes = std::fs::read(folder.path("a.glb")).unwrap();
    let length = u32::from_le_bytes(bytes[12..16].try_into().unwrap()) as usize;
    let root: serde_json::Value = serde_json::from_slice(&bytes[20..20 + length]).unwrap();
    let floats = |accessor: &serde_json::Value| {
        let number = |value: &serde_json::Value| value.as_u64().unwrap() as usize;
        let view = &root["bufferViews"][number(&root["accessors"][number(accessor)]["bufferView"])];
        let own =
            &bytes[28 + length + number(&view["byteOffset"])..][..number(&view["byteLength"])];
        Vec::from_iter(own.as_chunks().0.iter().map(|&own| f32::from_le_bytes(own)))
    };
    let (primitive, sampler) = (
        &root["meshes"][0]["primitives"][0],
        &root["animations"][0]["samplers"][0],
    );
    assert_eq!(floats(&sampler["input"]), [0.0, 0.25, 0.5, 0.75, 1.0]);
    assert_eq!(floats(&sampler["output"])[16..], [0.0, 0.0, 0.0, 1.0]);
    assert_eq!(
        floats(&primitive["attributes"]["TEXCOORD_0"]),
        [0.25, 1.0, 1.0, 0.25, 1.0, 0.25]
    );
    let [start, change] =
        [&primitive["attributes"], &primitive["targets"][3]].map(|own| floats(&own["POSITION"]));
    assert!(
        (0..9).all(|k| (f64::from(start[k] + change[k]) - state[k].as_f64().unwrap()).abs() < 1e-6)
    );
    assert!(folder.run("run a.toml -o b.glb --set run.sample=1e-4", 2)[1].contains("run.sample"));
    assert!(folder.run("run pluck -o b.glb", 2)[1].contains("only cloth and springs"));
}

#[test]
fn cloth_reports_its_measures_in_runs_and_sweeps() {
    let folder = Folder::new();
    let small = "tearing --set model.particles=10 --set run.duration=1";
    let broken = folder.json(&format!("run {small}"), 0)["measures"]["broken_links"]
        .as_u64()
        .unwrap();
    folder.run(
        &format!("sweep {small} --vary model.tear=0.3:30:2 -o rows.csv"),
        0,
    );
    let text = folder.read("rows.csv");
    let ends = [
        ",energy,mean_stretch,max_stretch,broken_links".to_owned(),
        format!(",{broken}.0"),
        ",0.0".to_owned(),
    ];
    assert_eq!(text.lines().count(), ends.len());
    assert!(
        broken > 0
            && text
                .lines()
                .zip(ends)
                .all(|(line, end)| line.ends_with(&end))
    );
}

#[test]
fn the_catalogue_lists_what_the_measures_count() {
    let folder = Folder::new();
    let result = folder.json(
        "run carlson-langer --set run.duration=3e6 --catalog quakes.csv --plot p.svg",
        0,
    );
    let (header, rows) = folder.csv("quakes.csv");
    assert_eq!(
        header.join(","),
        "start,duration,first_block,blocks,moment,magnitude"
    );
    assert!(
        rows.len() > 100
            && result["measures"]["earthquakes"] == rows.len()
            && rows
                .iter()
                .all(|row| row[0] >= 1e6 && row[5] == row[4].ln())
    );
    assert!(folder.read("p.svg").contains(&format!(
        "B = {:.3}",
        result["measures"]["exponent"].as_f64().unwrap()
    )));
    let [output, warning] = folder.run("run one-block --set model.catalog.fit=[1,9] --json", 0);
    assert!(output.contains("\"exponent\":null") && warning.contains("model.catalog.fit"));
    assert!(!folder.run("run one-block --set model.catalog.fit=[1,9]", 0)[0].contains("NaN"));
    folder.run(
        "sweep carlson-langer --set run.duration=3e6 --set run.record=exponent --vary \
         model.seed=1:2:2 -o rows.csv",
        0,
    );
    assert!(folder.read("rows.csv").contains(&format!(
        "1.0,finished,3000000.0,{}\n2.0,",
        result["measures"]["exponent"]
    )));
    assert!(folder.run("run pluck --catalog quakes.csv", 2)[1].contains("blocks"));
}

#[cfg(target_os = "linux")]
#[test]
fn without_a_display_it_names_hooke_run() {
    assert!(Folder::new().run("", 1)[1].contains("`hooke run"));
}

#[test]
fn spectrum_and_lyapunov_report_known_values_and_draw_them() {
    let folder = Folder::new();
    let spectrum = folder.json("spectrum pluck --of y6 --plot s.svg -o s.csv", 0);
    let frequency = |rank: usize| spectrum["peaks"][rank]["frequency"].as_f64().unwrap();
    assert!(
        (frequency(0) - 0.5).abs() < 2e-3 && (frequency(1) - 1.0).abs() < 2e-3,
        "{spectrum}"
    );
    assert!(
        folder.read("s.svg").contains(" Hz") && folder.csv("s.csv").0 == ["frequency", "amplitude"]
    );
    let damped = folder.json(
        "lyapunov simple-pendulum --set model.damping=1 --set run.duration=200 --plot l.svg",
        0,
    );
    assert!(
        (damped["exponent"].as_f64().unwrap() + 0.5).abs() < 0.01
            && folder.read("l.svg").contains("</svg>")
    );
}

#[test]
fn an_analysis_that_cannot_be_made_says_why_and_leaves_its_files_alone() {
    let folder = Folder::new();
    folder.write("old.svg", "old");
    let cases = [
        ("spectrum pluck --of y99", 2, "y0 to y59"),
        ("spectrum pluck --of y0 --set run.sample=5", 2, "16 samples"),
        (
            "spectrum nine-beads --of y0 --set solver.method=euler",
            3,
            "blew up",
        ),
        ("lyapunov one-block", 2, "smooth"),
        (
            "lyapunov nine-beads --set solver.method=euler",
            3,
            "blew up",
        ),
    ];
    for (command, status, cause) in cases {
        assert!(
            folder.run(&format!("{command} --plot old.svg"), status)[1].contains(cause),
            "{command}"
        );
        assert_eq!(folder.read("old.svg"), "old");
    }
}

#[test]
fn compare_takes_the_methods_of_a_race() {
    let rows = Folder::new().json("compare pendulum-race", 0);
    let methods: Vec<_> = rows
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row["method"].as_str().unwrap())
        .collect();
    assert_eq!(methods, ["euler", "symplectic-euler", "rk4"]);
}

#[test]
fn an_energy_without_a_value_is_warned_of_and_has_no_drift() {
    let folder = Folder::new();
    folder.write(
        "s.toml",
        "model = { kind = 'lagrangian', start.x = 1, lagrangian = 'x_dot^2/2 + ln(-x)' }",
    );
    assert!(folder.run("run s.toml", 0)[1].contains("no value"));
    assert!(folder.json("compare s.toml --methods dop853", 0)[0]["energy_drift"].is_null());
}

#[test]
fn shells_and_editors_are_told_what_to_complete() {
    let folder = Folder::new();
    assert!(
        ["bash", "zsh", "fish", "powershell"]
            .iter()
            .all(|shell| folder.run(&format!("completions {shell}"), 0)[0].contains("lyapunov"))
    );
    let schema: serde_json::Value = serde_json::from_str(&folder.run("schema", 0)[0]).unwrap();
    assert_eq!(
        schema["properties"]["model"]["anyOf"][0]["properties"]["beads"]["default"],
        100.0
    );
    assert!(
        schema["properties"]["solver"]["properties"]["method"]
            .to_string()
            .contains("dop853")
    );
}

#[test]
fn neither_a_run_nor_the_reference_misses_a_brief_force() {
    let folder = Folder::new();
    let model = "kind = 'lagrangian', start.x = 0, lagrangian = 'x_dot^2/2', \
        forces.x = 'exp(-((t - 5)/0.01)^2)'";
    folder.write("s.toml", format!("model = {{ {model} }}"));
    let impulse = state(&folder.json("run s.toml", 0))[1];
    assert!((impulse - 0.01 * std::f64::consts::PI.sqrt()).abs() < 1e-8);
    let rows = folder.json("compare s.toml --methods rk4 --set solver.dt=0.001", 0);
    assert!(rows[0]["error"].as_f64().unwrap() < 1e-6);
}

#[test]
fn lost_energy_and_an_exponent_cut_short_are_warned_of() {
    let folder = Folder::new();
    folder.write(
        "s.toml",
        "model = { kind = 'lagrangian', start.x = [0.5, -1], lagrangian = 'x*x_dot^2/2' }",
    );
    assert!(
        folder.run("run s.toml --set solver.dt=0.01 --set run.duration=0.5", 0)[1]
            .contains("the energy")
    );
    folder.write(
        "e.toml",
        "model.kind = 'pendulum'\nevent = [{ when = 'theta0', stop = true }]",
    );
    assert!(folder.run("lyapunov e.toml", 0)[1].contains("an event stopped the run"));
}
