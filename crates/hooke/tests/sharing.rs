//! Scenes written back as text, and carried in links.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use hooke::{BuiltIn, Draft, Link, Simulation};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn changed(name: &str, settings: &[(&str, &str)]) -> Draft {
    let mut draft = Draft::open(name).unwrap();
    settings
        .iter()
        .for_each(|(key, value)| draft.set(key, value).unwrap());
    draft
}

fn motion(draft: &Draft) -> (Vec<String>, Vec<f64>) {
    let mut simulation = Simulation::new(&draft.check().unwrap());
    simulation.advance_to(0.05).unwrap();
    (
        simulation.scene().names().collect(),
        simulation.state().to_vec(),
    )
}

fn link_to(text: &[u8]) -> String {
    format!(
        "#v=1&scene={}",
        URL_SAFE_NO_PAD.encode(miniz_oxide::deflate::compress_to_vec_zlib(text, 1))
    )
}

#[test]
fn an_unchanged_scene_is_written_as_it_was_read_and_survives_a_link() {
    for scene in BuiltIn::ALL {
        let link = Link::parse(&Link::new(vec![scene.draft()]).fragment().unwrap()).unwrap();
        assert_eq!(link.drafts[0].to_toml().unwrap(), scene.text());
    }
}

#[test]
fn every_kind_of_change_is_written_and_the_comments_stay() {
    let cases: [(&str, &[(&str, &str)]); 9] = [
        (
            "standing-wave",
            &[
                ("model.tension", "1e-7"),
                ("model.left.frequency", "1/3"),
                ("solver.method", "verlet"),
            ],
        ),
        (
            "pluck",
            &[
                ("model.right", "sine"),
                ("model.right.amplitude", "0.2"),
                ("model.velocity.7", "-1.25"),
            ],
        ),
        (
            "double-pendulum",
            &[
                ("model.velocities.1", "2"),
                ("model.angles.0", "30 deg"),
                ("title", "\"a \\\"b\\\"\\n# c\""),
            ],
        ),
        (
            "driven-pendulum",
            &[
                ("model.drive", "{ frequency = 1, torque = 2 }"),
                ("view.race", "[{ method = 'rk4' }, {}]"),
            ],
        ),
        (
            "drape",
            &[
                ("model.obstacle.0.friction", "0.9"),
                ("model.wind.2", "3"),
                ("model.stiffness.shear", "inf"),
                ("model.particles", "8"),
            ],
        ),
        ("rope", &[("model.particle.3.pinned", "true")]),
        (
            "lorenz",
            &[
                ("model.start", "{ z = 3, y = 2, x = 1 }"),
                ("model.rates.x", "k*y"),
                ("model.parameters.k", "2"),
            ],
        ),
        (
            "kapitza",
            &[
                ("model.start.theta", "1"),
                ("model.start.theta.1", "2"),
                ("view", "{ speed = 2 }"),
            ],
        ),
        (
            "bouncing-ball",
            &[("event.0.when", "h - 1.999"), ("model.parameters.e", "0.5")],
        ),
    ];
    for (name, settings) in cases {
        let mut draft = changed(name, settings);
        draft.unset("run.duration").unwrap();
        draft.vary("run.start", "0", "1", "2").unwrap();
        let text = draft.to_toml().unwrap();
        let (again, scene) = (Draft::parse(&text).unwrap(), draft.check().unwrap());
        assert_eq!(motion(&again), motion(&draft), "{text}");
        let written = again.check().unwrap();
        assert!(
            written.is_ensemble() && written.end_time() == 10.0 && written.title() == scene.title(),
            "{text}"
        );
        for comment in BuiltIn::named(name)
            .unwrap()
            .text()
            .lines()
            .filter_map(|line| line.split_once("# "))
        {
            assert!(text.contains(comment.1), "{text}");
        }
    }
}

#[test]
fn a_link_holds_several_scenes_and_survives_a_mail_program() {
    let mut link = Link::new(vec![
        changed("pluck", &[("model.beads", "7")]),
        changed("lorenz", &[]),
    ]);
    link.is_embedded = true;
    let mut fragment = link.fragment().unwrap().replace('&', "&amp;");
    fragment.insert_str(60, "\r\n ");
    let opened = Link::parse(&format!("https://example.org/?a=b{fragment}).")).unwrap();
    assert!(
        opened.is_embedded
            && opened
                .drafts
                .iter()
                .map(motion)
                .eq(link.drafts.iter().map(motion))
    );
}

#[test]
fn a_bad_link_says_what_is_wrong_with_it() {
    let whole = link_to(b"model.kind = 'string'");
    let cases = [
        (whole[..whole.len() - 3].to_owned(), "cut short"),
        (whole.replace("v=1", "v=2"), "newer"),
        ("#lab".to_owned(), "#v=1"),
        ("#v=1&embed".to_owned(), "no scene"),
        ("#v=1&example=nothing".to_owned(), "no example"),
        (link_to(&vec![b' '; 5 << 20]), "too large"),
        (format!("#v=1&scene={}", "A".repeat(2 << 20)), "too large"),
        (format!("#v=1{}", "&example=pluck".repeat(17)), "too large"),
        (link_to(&[0; 9]), "not text in UTF-8"),
    ];
    for (link, cause) in cases {
        assert!(
            Link::parse(&link).unwrap_err().message().contains(cause),
            "{link:.40}"
        );
    }
}

#[test]
fn a_link_cannot_read_a_file() {
    let text = format!(
        "model = {{ kind = 'cloth', mesh = '{}/Cargo.toml' }}",
        env!("CARGO_MANIFEST_DIR")
    );
    let error = Draft::open(link_to(text.as_bytes()))
        .unwrap()
        .check()
        .unwrap_err();
    assert!(
        error.key() == Some("model.mesh") && error.message().contains("only a scene file"),
        "{error}"
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(11),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn a_damaged_link_is_refused_or_opens_the_same_scene(
        place in 0..2000_usize,
        cut in 0..4_usize,
        noise in "\\PC{0,2}|[A-Za-z0-9&=#%_-]{1,3}",
    ) {
        let mut link: Vec<char> = link_to(BuiltIn::ALL[0].text().as_bytes()).chars().collect();
        let place = place % link.len();
        link.splice(place..link.len().min(place + cut), noise.chars());
        match Link::parse(&link.into_iter().collect::<String>()) {
            Ok(link) => prop_assert_eq!(link.drafts[0].to_toml().unwrap(), BuiltIn::ALL[0].text()),
            Err(error) => prop_assert!(error.message().contains("link")),
        }
    }
}
