//! Any text, as a term of a Lagrangian, which is differentiated three times for the implicit
//! method.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let scene = "model = { kind = 'lagrangian', parameters.k = 2, start = { x = [1, 2], \
        y = 0.5 } }\nsolver.method = 'radau5'";
    let mut draft = hooke::Draft::parse(scene).unwrap();
    draft
        .set(
            "model.lagrangian",
            &hooke::internal::quoted(&format!("x_dot^2 + y_dot^2 + {text}")),
        )
        .unwrap();
    hooke_fuzz::exercise(&draft);
});
