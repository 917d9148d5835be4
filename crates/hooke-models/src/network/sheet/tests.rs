//! The kernel against the general scheme, which is given the links in the kernel's order.

use hooke_ode::Method;
use hooke_ode::engine::{StepRequest, Stepper};
use hooke_simd::every_level;

use super::band::LAGS;
use super::*;
use crate::Model;
use crate::kinds::{cloth, read_for_test};
use crate::network::NetworkModel;
use crate::network::order::{Block, Order};
use crate::network::projection::Projection;
use crate::network::stepping::Stepping;
use crate::stepper::Pullable;

const ROUGH: &str = r#"wind = [2, 1, -3], gusts = 0.5, damping = 0.4, obstacle = [
    { shape = "sphere", center = [0.5, -0.3, 0.5], radius = 0.3 },
        { shape = "floor", height = -0.02, friction = 0.6 }]"#;

fn cloth(keys: &str) -> NetworkModel {
    NetworkModel::new(read_for_test(keys, cloth::read))
}

fn settings() -> Settings {
    Settings {
        dt: 0.001,
        bound: 1e30,
        ..Settings::new(Method::Xpbd)
    }
}

fn order(network: &Network) -> Arc<Order> {
    let sheet = network.sheet.unwrap();
    let links: HashMap<[u32; 2], u32> = network
        .links
        .iter()
        .map(|link| link.ends)
        .zip(0..)
        .collect();
    let mut turns = Vec::new();
    for top in (0..sheet.rows).step_by(sheet.band_height()) {
        let bottom = sheet.rows.min(top + sheet.band_height());
        for (front, pattern) in
            (top..bottom + 3).flat_map(|front| (0..6).map(move |pattern| (front, pattern)))
        {
            let row = front
                .checked_sub(LAGS[pattern])
                .filter(|&row| row >= top && row + LINK_PATTERNS[pattern].height() < bottom);
            turns.extend(row.map(|row| (pattern, row)));
        }
    }
    let color = |(pattern, row): (usize, usize), color: usize| {
        let LinkPattern { rows, columns, .. } = LINK_PATTERNS[pattern];
        let ends = |column: usize| {
            [
                (row + rows[0]) * sheet.columns + column,
                (row + rows[1]) * sheet.columns + column + columns,
            ]
        };
        let chosen = (0..sheet.columns.saturating_sub(columns))
            .filter(|column| usize::from(column & columns != 0) == color);
        chosen
            .filter_map(|column| links.get(&ends(column).map(|end| end as u32)).copied())
            .collect()
    };
    let turns = turns.into_iter().chain(sheet.links_between_bands());
    let block = Block {
        slots: 0..network.count(),
        colors: turns
            .flat_map(|turn| [color(turn, 0), color(turn, 1)])
            .collect(),
    };
    let particles: Vec<u32> = (0..network.count() as u32).collect();
    Arc::new(Order {
        slots: particles.clone(),
        particles,
        phases: vec![vec![block]],
    })
}

fn states(model: &NetworkModel, scheme: Box<dyn Scheme>, times: &[f64]) -> Vec<f64> {
    let (network, mut state) = (&model.network, model.start());
    let mut stepper = Stepping::new(network.clone(), scheme, &settings(), 0.0, &state);
    stepper.pull(Some((network.count() - 2, [0.3, 0.4, 0.5])));
    for &until in times {
        stepper
            .advance(StepRequest {
                until,
                end: times[times.len() - 1],
                max_steps: u64::MAX,
            })
            .unwrap();
        stepper.read(until, &mut state);
    }
    state
}

#[test]
fn it_agrees_with_the_general_scheme_on_every_instruction_set() {
    let cases = [
        ("particles = [2, 2], pins = [0]".to_owned(), 0.1),
        (
            "particles = [3, 7], stiffness = { structural = 300, bend = 0 }".to_owned(),
            0.1,
        ),
        (
            format!("particles = [37, 9], pins = 'side', {ROUGH}"),
            0.0605,
        ),
        (
            format!("particles = [32, 12], pins = [5, 40, 200], {ROUGH}"),
            0.0605,
        ),
        ("particles = [125, 97]".to_owned(), 0.005),
    ];
    for (keys, end) in cases {
        let model = cloth(&keys);
        let network = model.network.clone();
        let general = Projection::in_order(
            hooke_simd::level(),
            network.clone(),
            &settings(),
            order(&network),
        );
        let expected = states(&model, Box::new(general), &[end]);
        for level in every_level() {
            let actual = states(
                &model,
                kernel(level, &network, &settings()).unwrap(),
                &[end],
            );
            let error = actual
                .iter()
                .zip(&expected)
                .map(|(a, b)| (a - b).abs())
                .fold(0.0, f64::max);
            assert!(error < 1e-7, "{keys} on {level:?} is off by {error:e}");
        }
    }
}

#[test]
fn neither_passes_nor_threads_change_a_bit() {
    let model = cloth(&format!("particles = [120, 101], {ROUGH}"));
    let network = model.network.clone();
    let run = |threads, times: &[f64]| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| {
            states(
                &model,
                kernel(hooke_simd::level(), &network, &settings()).unwrap(),
                times,
            )
        })
    };
    assert!(run(1, &[0.02]) == run(3, &[0.0015, 0.007, 0.0131, 0.02]));
}
