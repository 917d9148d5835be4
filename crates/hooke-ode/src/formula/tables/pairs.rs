//! The embedded pairs of orders three and five.
//!
//! A fifth-order pair's dense output adds θ²(1 − θ)²·h·Σ dⱼkⱼ to Hermite's cubic. The fourth-order
//! conditions fix d up to a multiple of the error weights, and that multiple makes the fifth-order
//! error least at θ = ½.

use crate::formula::{Pair, Tableau};

/// Bogacki and Shampine, "A 3(2) pair of Runge-Kutta formulas" (1989).
/// Hermite's cubic is its dense output.
pub static BS3: Pair = Pair {
    tableau: Tableau {
        nodes: &[0.0, 1.0 / 2.0, 3.0 / 4.0],
        matrix: &[&[], &[1.0 / 2.0], &[0.0, 3.0 / 4.0]],
        weights: &[2.0 / 9.0, 1.0 / 3.0, 4.0 / 9.0],
    },
    error: &[-5.0 / 72.0, 1.0 / 12.0, 1.0 / 9.0, -1.0 / 8.0],
    error_order: 2,
    coarse_error: None,
    dense_stages: &[],
    dense_terms: &[],
    stability_reach: 2.51,
};

/// Fehlberg, NASA Technical Report R-315 (1969). It advances with the fifth-order weights.
pub static RKF45: Pair = Pair {
    tableau: Tableau {
        nodes: &[0.0, 1.0 / 4.0, 3.0 / 8.0, 12.0 / 13.0, 1.0, 1.0 / 2.0],
        matrix: &[
            &[],
            &[1.0 / 4.0],
            &[3.0 / 32.0, 9.0 / 32.0],
            &[1932.0 / 2197.0, -7200.0 / 2197.0, 7296.0 / 2197.0],
            &[439.0 / 216.0, -8.0, 3680.0 / 513.0, -845.0 / 4104.0],
            &[
                -8.0 / 27.0,
                2.0,
                -3544.0 / 2565.0,
                1859.0 / 4104.0,
                -11.0 / 40.0,
            ],
        ],
        weights: &[
            16.0 / 135.0,
            0.0,
            6656.0 / 12825.0,
            28561.0 / 56430.0,
            -9.0 / 50.0,
            2.0 / 55.0,
        ],
    },
    error: &[
        1.0 / 360.0,
        0.0,
        -128.0 / 4275.0,
        -2197.0 / 75240.0,
        1.0 / 50.0,
        2.0 / 55.0,
    ],
    error_order: 4,
    coarse_error: None,
    dense_stages: &[],
    dense_terms: &[&[
        -0.8568505338078292,
        0.0,
        3.397350315290004,
        -5.008768950036041,
        1.73067615658363,
        -1.762406988029764,
        2.5,
    ]],
    stability_reach: 3.68,
};

/// Cash and Karp, "A variable order Runge-Kutta method for initial value problems with rapidly
/// varying right-hand sides" (1990).
pub static CASH_KARP: Pair = Pair {
    tableau: Tableau {
        nodes: &[0.0, 1.0 / 5.0, 3.0 / 10.0, 3.0 / 5.0, 1.0, 7.0 / 8.0],
        matrix: &[
            &[],
            &[1.0 / 5.0],
            &[3.0 / 40.0, 9.0 / 40.0],
            &[3.0 / 10.0, -9.0 / 10.0, 6.0 / 5.0],
            &[-11.0 / 54.0, 5.0 / 2.0, -70.0 / 27.0, 35.0 / 27.0],
            &[
                1631.0 / 55296.0,
                175.0 / 512.0,
                575.0 / 13824.0,
                44275.0 / 110592.0,
                253.0 / 4096.0,
            ],
        ],
        weights: &[
            37.0 / 378.0,
            0.0,
            250.0 / 621.0,
            125.0 / 594.0,
            0.0,
            512.0 / 1771.0,
        ],
    },
    error: &[
        -277.0 / 64512.0,
        0.0,
        6925.0 / 370944.0,
        -6925.0 / 202752.0,
        -277.0 / 14336.0,
        277.0 / 7084.0,
    ],
    error_order: 4,
    coarse_error: None,
    dense_stages: &[],
    dense_terms: &[&[
        -1.0011709601873535,
        0.0,
        2.2825238434646846,
        -0.3881023348236463,
        0.1375878220140515,
        -3.530838370467736,
        2.5,
    ]],
    stability_reach: 3.73,
};

/// Dormand and Prince, "A family of embedded Runge-Kutta formulae" (1980).
pub static DOPRI5: Pair = Pair {
    tableau: Tableau {
        nodes: &[0.0, 1.0 / 5.0, 3.0 / 10.0, 4.0 / 5.0, 8.0 / 9.0, 1.0],
        matrix: &[
            &[],
            &[1.0 / 5.0],
            &[3.0 / 40.0, 9.0 / 40.0],
            &[44.0 / 45.0, -56.0 / 15.0, 32.0 / 9.0],
            &[
                19372.0 / 6561.0,
                -25360.0 / 2187.0,
                64448.0 / 6561.0,
                -212.0 / 729.0,
            ],
            &[
                9017.0 / 3168.0,
                -355.0 / 33.0,
                46732.0 / 5247.0,
                49.0 / 176.0,
                -5103.0 / 18656.0,
            ],
        ],
        weights: &[
            35.0 / 384.0,
            0.0,
            500.0 / 1113.0,
            125.0 / 192.0,
            -2187.0 / 6784.0,
            11.0 / 84.0,
        ],
    },
    error: &[
        71.0 / 57600.0,
        0.0,
        -71.0 / 16695.0,
        71.0 / 1920.0,
        -17253.0 / 339200.0,
        22.0 / 525.0,
        -1.0 / 40.0,
    ],
    error_order: 4,
    coarse_error: None,
    dense_stages: &[],
    dense_terms: &[&[
        -1.1270175653862835,
        0.0,
        2.675424484351598,
        -5.685526961588504,
        3.5219323679207912,
        -1.7672812570757455,
        2.382468931778144,
    ]],
    stability_reach: 3.31,
};

/// Tsitouras, "Runge-Kutta pairs of order 5(4) satisfying only the first column simplifying
/// assumption" (2011).
pub static TSIT5: Pair = Pair {
    tableau: Tableau {
        nodes: &[0.0, 0.161, 0.327, 0.9, 0.9800255409045097, 1.0],
        matrix: &[
            &[],
            &[0.161],
            &[-0.008480655492356989, 0.335480655492357],
            &[2.8971530571054935, -6.359448489975075, 4.3622954328695815],
            &[
                5.325864828439257,
                -11.748883564062828,
                7.4955393428898365,
                -0.09249506636175525,
            ],
            &[
                5.86145544294642,
                -12.92096931784711,
                8.159367898576159,
                -0.071584973281401,
                -0.028269050394068383,
            ],
        ],
        weights: &[
            0.09646076681806523,
            0.01,
            0.4798896504144996,
            1.379008574103742,
            -3.290069515436081,
            2.324710524099774,
        ],
    },
    error: &[
        -0.001780011052225777,
        -0.0008164344596567469,
        0.007880878010261995,
        -0.1447110071732629,
        0.5823571654525552,
        -0.45808210592918697,
        1.0 / 66.0,
    ],
    error_order: 4,
    coarse_error: None,
    dense_stages: &[],
    dense_terms: &[&[
        -1.0540227314067965,
        0.10127149672328217,
        2.494763541793896,
        -16.62405404487957,
        47.68517044507462,
        -35.111080936426454,
        2.507952229121015,
    ]],
    stability_reach: 3.51,
};
