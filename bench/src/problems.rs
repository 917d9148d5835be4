//! Standard problems, as text that Hooke and the peers both read. The stiff ones are from Mazzia
//! and Magherini's test set for initial value problems.

use std::f64::consts::TAU;

use crate::rows::joined;

pub struct Problem {
    pub names: Vec<String>,
    pub start: Vec<f64>,
    /// A rate for each name, or else one Lagrangian.
    pub formulas: Vec<String>,
    pub duration: f64,
    /// `atol` over `rtol`.
    pub floor: f64,
}

/// The variables are y0, y1 and so on.
fn ode(start: &[f64], rates: &[impl ToString], duration: f64, floor: f64) -> Problem {
    Problem {
        names: (0..start.len()).map(|i| format!("y{i}")).collect(),
        start: start.to_vec(),
        formulas: rates.iter().map(ToString::to_string).collect(),
        duration,
        floor,
    }
}

pub fn lorenz() -> Problem {
    ode(
        &[1.0; 3],
        &["10*(y1 - y0)", "y0*(28 - y2) - y1", "y0*y1 - 8/3*y2"],
        10.0,
        1.0,
    )
}

pub fn henon_heiles() -> Problem {
    ode(
        &[0.0, 0.1, 0.35, 0.0],
        &["y2", "y3", "-y0 - 2*y0*y1", "-y1 - y0^2 + y1^2"],
        2000.0,
        1.0,
    )
}

pub fn kepler() -> Problem {
    ode(
        &[0.4, 0.0, 0.0, 2.0],
        &["y2", "y3", "-y0/(y0^2 + y1^2)^1.5", "-y1/(y0^2 + y1^2)^1.5"],
        200.0,
        1.0,
    )
}

/// Of unit masses and rods.
pub fn pendulum(links: usize, duration: f64) -> Problem {
    let of_link = |j: usize| {
        let couplings: String = (0..j)
            .map(|i| format!(" + a{i}_dot*a{j}_dot*cos(a{i} - a{j})"))
            .collect();
        format!("{}*(a{j}_dot^2/2 + 9.81*cos(a{j}){couplings})", links - j)
    };
    let names = ["", "_dot"]
        .iter()
        .flat_map(|suffix| (0..links).map(move |j| format!("a{j}{suffix}")));
    Problem {
        names: names.collect(),
        start: (0..links)
            .map(|j| 2.0 - 0.5 * j as f64)
            .chain(vec![0.0; links])
            .collect(),
        formulas: vec![joined(links, " + ", &of_link)],
        duration,
        floor: 1.0,
    }
}

pub fn hires() -> Problem {
    let rates = [
        "0.0007 - 1.71*y0 + 0.43*y1 + 8.32*y2",
        "1.71*y0 - 8.75*y1",
        "0.43*y3 + 0.035*y4 - 10.03*y2",
        "8.32*y1 + 1.71*y2 - 1.12*y3",
        "0.43*(y5 + y6) - 1.745*y4",
        "0.69*(y3 + y6) + 1.71*y4 - 0.43*y5 - 280*y5*y7",
        "280*y5*y7 - 1.81*y6",
        "1.81*y6 - 280*y5*y7",
    ];
    ode(
        &[1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0057],
        &rates,
        321.8122,
        1e-4,
    )
}

pub fn robertson() -> Problem {
    let rates = [
        "1e4*y1*y2 - 0.04*y0",
        "0.04*y0 - 1e4*y1*y2 - 3e7*y1^2",
        "3e7*y1^2",
    ];
    ode(&[1.0, 0.0, 0.0], &rates, 1e11, 1e-10)
}

pub fn van_der_pol() -> Problem {
    ode(
        &[2.0, 0.0],
        &["y1", "1000*(1 - y0^2)*y1 - y0"],
        2000.0,
        1e-3,
    )
}

pub fn pollution() -> Problem {
    // Each reaction's constant, what it uses and what it makes.
    const REACTIONS: [(f64, &[usize], &[usize]); 25] = [
        (0.35, &[0], &[1, 2]),
        (26.6, &[1, 3], &[0]),
        (1.23e4, &[4, 1], &[0, 5]),
        (0.00086, &[6], &[4, 4, 7]),
        (0.00082, &[6], &[7]),
        (1.5e4, &[6, 5], &[4, 7]),
        (0.00013, &[8], &[4, 7, 9]),
        (2.4e4, &[8, 5], &[10]),
        (1.65e4, &[10, 1], &[0, 9, 11]),
        (9000.0, &[10, 0], &[12]),
        (0.022, &[12], &[0, 10]),
        (1.2e4, &[9, 1], &[0, 13]),
        (1.88, &[13], &[4, 6]),
        (1.63e4, &[0, 5], &[14]),
        (4.8e6, &[2], &[3]),
        (0.00035, &[3], &[15]),
        (0.0175, &[3], &[2]),
        (1e8, &[15], &[5, 5]),
        (4.44e11, &[15], &[2]),
        (1240.0, &[16, 5], &[4, 17]),
        (2.1, &[18], &[1]),
        (5.78, &[18], &[0, 2]),
        (0.0474, &[0, 3], &[18]),
        (1780.0, &[18, 0], &[19]),
        (3.12, &[19], &[0, 18]),
    ];
    let mut rates = vec!["0".to_owned(); 20];
    for (constant, used, made) in REACTIONS {
        let speed = format!(
            "{constant:e}*{}",
            joined(used.len(), "*", &|k| format!("y{}", used[k]))
        );
        used.iter()
            .for_each(|&i| rates[i] += &format!(" - {speed}"));
        made.iter()
            .for_each(|&i| rates[i] += &format!(" + {speed}"));
    }
    let mut start = [0.0; 20];
    for (i, value) in [
        (1, 0.2),
        (3, 0.04),
        (6, 0.1),
        (7, 0.3),
        (8, 0.01),
        (16, 0.007),
    ] {
        start[i] = value;
    }
    ode(&start, &rates, 60.0, 1e-4)
}

/// In 500 cells, each with its two substances side by side.
pub fn brusselator() -> Problem {
    const SIZE: usize = 1000;
    let rate = |i: usize| {
        let (u, v) = (i / 2 * 2, i / 2 * 2 + 1);
        let (edge, reaction) = match i % 2 {
            0 => ("1", format!("1 + y{u}^2*y{v} - 4*y{u}")),
            _ => ("3", format!("3*y{u} - y{u}^2*y{v}")),
        };
        let [left, right] = [i.wrapping_sub(2), i + 2].map(|j| {
            if j < SIZE {
                format!("y{j}")
            } else {
                edge.to_owned()
            }
        });
        format!("{reaction} + 501^2/50*({left} - 2*y{i} + {right})")
    };
    let start = (1..=SIZE / 2).flat_map(|cell| [1.0 + (TAU * cell as f64 / 501.0).sin(), 3.0]);
    ode(
        &Vec::from_iter(start),
        &Vec::from_iter((0..SIZE).map(rate)),
        10.0,
        1.0,
    )
}
