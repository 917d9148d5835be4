//! Any text, as a term of a Lagrangian, which is differentiated three times for the implicit
//! method.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let scene = "model = { kind = 'lagrangian', parameters = { k = 2, m = [1, 2, 3] }, \
        index = { i = 3, j = 'k' }, data.f = { x = [0, 1, 2], y = [1, 0, 2] }, \
        start = { x = [1, 2], y = 0.5, 'u[i]' = 'i' }, define = { 'd[i,j]' = 'u[i] - j*x' } }
        solver.method = 'radau5'";
    let mut draft = hooke::Draft::parse(scene).unwrap();
    draft
        .set(
            "model.lagrangian",
            &hooke::internal::quoted(&format!("x_dot^2 + y_dot^2 + sum(i, u_dot[i]^2) + {text}")),
        )
        .unwrap();
    hooke_fuzz::exercise(&draft);
});
