use std::f64::consts::TAU;

use hooke::{Crossing, Ensemble, OverTime, Section, Status};

use super::{draft, outcomes};
use crate::assert_close;

const DECAY: &str = "kind = 'ode', parameters.k = 1, start = { x = 1, y = 0 }, \
                     rates = { x = '-k*x', y = '0' }";
const RANDOM: &str = "vary = [\
    { key = 'model.start.x', random = 'normal', mean = 3, deviation = 2, count = 20000 },\
    { key = 'model.start.y', random = 'uniform', from = 1, to = 100, scale = 'log' }]";

fn values(ensemble: &Ensemble) -> Vec<Vec<f64>> {
    (0..ensemble.count())
        .map(|member| ensemble.values(member).collect())
        .collect()
}

#[test]
fn random_members_have_their_distributions_and_depend_on_the_seed_alone() {
    let all = values(&Ensemble::new(&draft(DECAY, RANDOM)).unwrap());
    let mean = |of: &dyn Fn(f64, f64) -> f64| {
        all.iter()
            .map(|own| of((own[0] - 3.0) / 2.0, own[1].log10() - 1.0))
            .sum::<f64>()
            / 20_000.0
    };
    let found = [
        mean(&|x, _| x),
        mean(&|x, _| x * x),
        mean(&|x, _| f64::from(x.abs() < 1.0)),
        mean(&|_, y| y),
        mean(&|_, y| y * y),
        mean(&|x, y| x * y),
    ];
    assert_close(&found, [0.0, 1.0, 0.6827, 0.0, 1.0 / 3.0, 0.0], 0.025);
    let fewer = values(&Ensemble::new(&draft(DECAY, &RANDOM.replace("20000", "5"))).unwrap());
    assert_eq!(fewer, all[..5]);
    let other = Ensemble::new(&draft(DECAY, &format!("{RANDOM}\nrun.seed = 1"))).unwrap();
    assert_ne!(values(&other)[0], all[0]);
}

#[test]
fn listed_members_multiply_the_tables_and_read_however_they_were_saved() {
    let draft = draft(DECAY, "vary = [{ key = 'model.start.y', values = [7, 8] }]");
    for text in [
        "model.parameters.k,model.start.x\n0.5,1\n2,3\n",
        "model.parameters.k;model.start.x;\r\n0,5;1;\r\n2;3;\r\n;;\r\n",
        "# model.parameters.k model.start.x\n5e-1 1\n2 3",
    ] {
        let expected = [
            [0.5, 1.0, 7.0],
            [0.5, 1.0, 8.0],
            [2.0, 3.0, 7.0],
            [2.0, 3.0, 8.0],
        ];
        assert_eq!(
            values(&Ensemble::with_members(&draft, "m", text).unwrap()),
            expected
        );
    }
    let narrow = Ensemble::with_members(&draft, "m", "model.start.x\n1\n2,5\n").unwrap();
    assert_eq!(values(&narrow)[2], [2.5, 7.0]);
    for (text, words) in [
        ("k,x\n1,2\n", "must start with model."),
        ("model.start.y,model.start.x\n1,2\n", "a second time"),
        ("model.strat.x,model.start.x\n1,2\n", "start"),
        (
            "model.parameters.k,model.start.x\n1,2\n1,\n",
            "line 3 has an empty cell",
        ),
        ("1,2\n3,4\n", "no header"),
    ] {
        let error = Ensemble::with_members(&draft, "m", text).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn only_a_sweep_with_no_possible_member_is_refused() {
    let mut draft = draft("kind = 'string'", "run.duration = 0.01");
    draft.vary("model.beads", "-1", "3.5", "10").unwrap();
    let ensemble = Ensemble::new(&draft).unwrap();
    let finished = outcomes(&ensemble)
        .into_iter()
        .filter(|own| own.status == Status::Finished);
    assert_eq!(
        finished.map(|own| own.member).collect::<Vec<_>>(),
        [4, 6, 8]
    );
    assert_eq!(ensemble.names().count(), 6);
    draft.vary("model.beads", "-5", "0", "1000000").unwrap();
    assert!(
        Ensemble::new(&draft)
            .unwrap_err()
            .to_string()
            .contains("model.beads = -5")
    );
}

#[test]
fn statistics_over_time_count_each_member_until_it_stops() {
    let rest = "run = { duration = 1, sample = 0.5 }\nevent = [{ when = 'x - 0.5', stop = true }]\n\
                vary = [{ key = 'model.start.x', values = [1, 2, 3] }]";
    let ensemble = Ensemble::new(&draft(DECAY, rest))
        .unwrap()
        .keeping_samples()
        .unwrap();
    let mut statistics = OverTime::new(&ensemble);
    outcomes(&ensemble)
        .iter()
        .for_each(|outcome| statistics.record(outcome));
    let expected = [(3, 2.0, 1.0), (3, 2.0, 1.0), (2, 2.5, 0.5_f64.sqrt())];
    assert_eq!(statistics.rows().count(), 3);
    for ((t, members, mut cells), (count, mean, deviation)) in statistics.rows().zip(expected) {
        assert_eq!(members, count);
        assert_close(
            &cells.next().unwrap(),
            [mean, deviation].map(|x| x * (-t).exp()),
            1e-9,
        );
    }
}

#[test]
fn a_section_follows_each_members_own_parameters() {
    let draft = draft(
        DECAY,
        "vary = [{ key = 'model.parameters.k', values = [1, 2] }]",
    );
    let section = Section {
        when: "sin(k*t)",
        crossing: Crossing::Rising,
        of: "k*x, max(y, 4)",
        after: Some(4.0),
    };
    let all = outcomes(&Ensemble::section(&draft, &section).unwrap());
    let points: Vec<f64> = all
        .iter()
        .flat_map(|own| own.rows().flatten().copied())
        .collect();
    let point = |(k, turns): (f64, f64)| [turns * TAU / k, k * (-turns * TAU).exp(), 4.0];
    assert_close(
        &points,
        [(1.0, 1.0), (2.0, 2.0), (2.0, 3.0)]
            .into_iter()
            .flat_map(point),
        1e-10,
    );
}

#[test]
fn the_zeros_of_a_sine_of_the_time_are_those_that_a_search_finds() {
    let all = ["sin(3*t)", "cos(2 - 3*t)", "sin((t - 0.5)/0.4)", "cos(k*t)"];
    for (when, backward) in all
        .into_iter()
        .flat_map(|when| [(when, false), (when, true)])
    {
        let rest =
            format!("run.backward = {backward}\nevent = [{{ when = 't - 9', stop = true }}]");
        for crossing in [Crossing::Rising, Crossing::Falling, Crossing::Both] {
            let points = |when: &str| -> Vec<f64> {
                let after = Some(1.0).filter(|_| crossing == Crossing::Both && !backward);
                let section = Section {
                    when,
                    crossing,
                    of: "x",
                    after,
                };
                let ensemble = Ensemble::section(&draft(DECAY, &rest), &section).unwrap();
                outcomes(&ensemble)[0]
                    .rows()
                    .map(|row| row[0] + row[1].ln() / 2.0)
                    .collect()
            };
            assert_close(&points(when), points(&format!("y + {when}")), 1e-12);
        }
    }
}
