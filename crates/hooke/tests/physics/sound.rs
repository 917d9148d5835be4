//! Sound: its pitch, and what must not be heard.

use std::f64::consts::TAU;

use hooke::{AnalysisError, Scene, Sound};

use crate::scene;

const TENTH: &[(&str, &str)] = &[("run.duration", "0.1")];

/// The amplitude at a frequency, under a Hann window.
fn loudness(sound: &Sound, frequency: f64) -> f64 {
    let count = sound.samples().len() as f64;
    let [a, b] = (0..)
        .zip(sound.samples())
        .fold([0.0; 2], |[a, b], (k, sample)| {
            let (k, phase) = (
                f64::from(k),
                TAU * frequency * f64::from(k) / f64::from(Sound::RATE),
            );
            let windowed = sample * (1.0 - (TAU * k / count).cos());
            [a + windowed * phase.cos(), b + windowed * phase.sin()]
        });
    2.0 * a.hypot(b) / count
}

fn two_tones(low: f64, high: f64) -> Scene {
    let lagrangian = format!("a_dot^2 - (2*pi*{low}*a)^2 + b_dot^2 - (2*pi*{high}*b)^2");
    scene(
        &format!("kind = 'lagrangian', start = {{ a = 1, b = 1 }}, lagrangian = '{lagrangian}'"),
        TENTH,
    )
}

#[test]
fn a_tone_is_its_own_cosine_and_those_above_hearing_leave_no_alias() {
    for high in [23_000.0, 30_000.0, 87_200.0 - 44_100.0, 175_000.0] {
        let sound = Sound::of(&two_tones(3000.0, high), "a + b", 1.0, &()).unwrap();
        assert_eq!((sound.samples().len(), sound.warnings().len()), (4410, 0));
        let height = loudness(&sound, 3000.0);
        for k in 300..4100 {
            let expected = height * (TAU * 3000.0 * k as f64 / 44_100.0).cos();
            assert!(
                (sound.samples()[k] - expected).abs() < 5e-3,
                "{high} Hz, sample {k}"
            );
        }
        let alias = (high - 44_100.0 * (high / 44_100.0_f64).round()).abs();
        assert!(
            height > 0.6 && loudness(&sound, alias) < 1e-5,
            "{high} Hz: {}",
            loudness(&sound, alias)
        );
    }
}

#[test]
fn a_square_wave_has_its_harmonics_and_only_faint_aliases() {
    let sound = Sound::of(&two_tones(1230.0, 1.0), "sign(a)", 1.0, &()).unwrap();
    let [first, third, alias] =
        [1230.0, 3690.0, 44_100.0 - 19.0 * 1230.0].map(|own| loudness(&sound, own));
    assert!(
        (3.0 * third / first - 1.0).abs() < 0.01 && alias < 1e-3 * first,
        "{first} {third} {alias}"
    );
}

#[test]
fn a_string_plucked_at_a_fifth_has_the_partials_of_theory_at_any_speed() {
    for speed in [1.0, 2.0] {
        let keys = "kind = 'string', beads = 49, density = 1, tension = 1e6, start = { shape = 'pluck', at = 0.2 }";
        let sound = Sound::of(&scene(keys, TENTH), "y0", speed, &()).unwrap();
        let angle = |n: f64| n * TAU / 200.0;
        let partial = |n: f64| loudness(&sound, speed * 1e5 * angle(n).sin() / TAU);
        let expected = |n: f64| ((n * TAU / 10.0).sin() / angle(n).tan()).abs();
        for n in [2.0, 3.0, 5.0, 13.0] {
            assert!(
                (partial(n) / partial(1.0) - expected(n) / expected(1.0)).abs() < 1e-3,
                "partial {n}"
            );
        }
    }
}

#[test]
fn a_pitch_beyond_hearing_names_a_speed_that_would_do() {
    let slow = scene(
        "kind = 'pendulum', angles = [0.1], lengths = 0.01",
        &[("run.duration", "2")],
    );
    for (scene, quantity, words) in [
        (slow, "theta0", "5 Hz, which is below hearing. --speed 50 "),
        (two_tones(1.0, 4e4), "b", "above hearing. --speed 0.01 "),
    ] {
        let sound = Sound::of(&scene, quantity, 1.0, &()).unwrap();
        assert!(
            sound.warnings().concat().contains(words),
            "{:?}",
            sound.warnings()
        );
        assert_eq!(
            sound.samples().iter().all(|&own| own == 0.0),
            quantity == "b"
        );
    }
}

#[test]
fn what_makes_no_sound_is_refused() {
    for (quantity, speed, words) in [
        ("1", 1.0, "does not change"),
        ("sqrt(a)", 1.0, "no value at"),
        ("a", 1e-4, "the most is"),
        ("a", 1e3, "too short"),
        ("a", -1.0, "above 0"),
    ] {
        let outcome = Sound::of(&two_tones(500.0, 1.0), quantity, speed, &());
        assert!(
            matches!(&outcome, Err(AnalysisError::Refused(why)) if why.contains(words)),
            "{words}"
        );
    }
}
