//! Links of infinite stiffness between particles.

use hooke::{Scene, Simulation};

use super::{read, solvers};
use crate::{assert_close, at, scene};

fn chain(places: &[[f64; 3]], rest: &str, solver: &str) -> Scene {
    let particle = |&[x, y, mass]: &[f64; 3]| {
        format!(
            "{{ position = [{x}, {y}, 0], mass = {}, pinned = {} }},",
            mass.abs(),
            mass < 0.0
        )
    };
    let link = |k: usize| format!("{{ between = [{}, {k}], stiffness = inf }},", k - 1);
    let (particles, links): (String, String) = (
        places.iter().map(particle).collect(),
        (1..places.len()).map(link).collect(),
    );
    scene(
        &format!("kind = 'springs', particle = [{particles}], link = [{links}]{rest}"),
        &[("solver", solver)],
    )
}

#[test]
fn rigid_links_are_a_chain_of_pendulums() {
    let angles = at(
        &scene(
            "kind = 'pendulum', angles = ['90 deg', 0], masses = [1, 3]",
            &[],
        ),
        2.0,
    )
    .position()
    .to_vec();
    for (solver, tolerance) in solvers().chain([("{ method = 'verlet' }".to_owned(), 1e-3)]) {
        let own = at(
            &chain(
                &[[0.0, 0.0, -1.0], [1.0, 0.0, 1.0], [1.0, -1.0, 3.0]],
                "",
                &solver,
            ),
            2.0,
        );
        assert_close(
            &read(&own, ["x2"]),
            [angles[0].sin() + angles[1].sin()],
            10.0 * tolerance,
        );
        assert!(own.measures()[1] < 1e-14, "{solver}");
    }
}

#[test]
fn rigid_links_rest_and_slide_on_a_floor() {
    let floor = ", thickness = 0, obstacle = [{ shape = 'floor', height = 0, friction = 0.5 }]";
    // A heavy weight stands on a light foot.
    let standing = at(
        &chain(&[[0.0, 0.0, 1e-3], [0.0, 1.0, 10.0]], floor, "{}"),
        0.2,
    );
    assert_close(
        standing.state(),
        [0.0, 0.0, 0.0, 0.0, 1.0, 0.0].into_iter().chain([0.0; 6]),
        1e-9,
    );
    let mut sliding = Simulation::new(&chain(&[[0.0, 0.0, 1.0], [1.0, 0.0, 2.0]], floor, "{}"));
    sliding.edit(|state| (state[6], state[9]) = (3.0, 3.0));
    sliding.advance_to(2.0).unwrap();
    assert_close(
        &read(&sliding, ["x0", "x1 - x0", "vx1"]),
        [9.0 / 9.81, 1.0, 0.0],
        3e-3,
    );
}

#[test]
fn a_chain_that_is_taut_between_two_pins_is_left_to_xpbd() {
    let taut = [[0.0, 0.0, -1.0], [1.0, 0.0, 1.0], [2.0, 0.0, -1.0]];
    assert_eq!(chain(&taut, "", "{}").method().to_string(), "xpbd");
}
