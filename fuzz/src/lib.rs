//! What every target asks of a draft.

use hooke::{Draft, Simulation};

/// It is refused with a message, or else it can be written out and read back, and takes a few
/// steps.
pub fn exercise(draft: &Draft) {
    let scene = match draft.check() {
        Ok(scene) => scene,
        Err(error) => return assert!(!error.to_string().is_empty()),
    };
    if scene.names().nth(3000).is_none() && hooke::internal::settings(&scene).iterations < 100 {
        let text = draft.to_toml().unwrap();
        assert!(
            draft
                .rewritten(&text)
                .and_then(|again| again.check())
                .unwrap()
                .names()
                .eq(scene.names()),
            "{text}"
        );
        let mut simulation = Simulation::new(&scene);
        if let Err(failure) = simulation.advance_steps(scene.end_time(), 2) {
            assert!(!failure.to_string().is_empty());
        }
    }
}
